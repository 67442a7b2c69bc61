// Building blocks. Texts only ever become text nodes.

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, unknown>} properties @param {(Node | string)[]} children
 */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/** The id lets it keep the keyboard when the page is redrawn. @param {string} id @param {string} text @param {() => void} onclick @param {{ className?: string, title?: string, disabled?: boolean, ariaLabel?: string, ariaPressed?: string }} [more] */
export function button(id, text, onclick, more) {
  return make("button", { id, type: "button", onclick, ...more }, text);
}

/** @param {string} id @param {string} text @param {boolean} isOn @param {(isOn: boolean) => void} set */
export function toggle(id, text, isOn, set) {
  return button(id, text, () => set(!isOn), { ariaPressed: `${isOn}` });
}

/** @param {string} id @param {string} name @param {string[]} texts @param {number} chosen @param {(index: number) => void} set */
export function chooser(id, name, texts, chosen, set) {
  const select = make("select", { id, title: name, ariaLabel: name }, ...texts.map((text) => new Option(text)));
  select.selectedIndex = chosen;
  select.onchange = () => set(select.selectedIndex);
  return select;
}

/** @param {string} name @param {string} color */
export function swatch(name, color) {
  const mark = make("i", { className: "swatch" });
  mark.style.background = color;
  return make("span", { className: "faint" }, mark, name);
}

/** @param {string} text */
export function copyText(text) {
  const tell = (/** @type {string} */ note) => Object.assign(byId("note"), { textContent: note, hidden: false });
  navigator.clipboard.writeText(text).then(
    () => tell("Copied."),
    () => tell(`The browser does not allow copying. Select this: ${text}`),
  );
}

/** Sizes a canvas for the screen. @param {HTMLCanvasElement} canvas @param {number} width @param {number} height */
export function penFor(canvas, width, height) {
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${themed("mono")}`;
  pen.textBaseline = "middle";
  return pen;
}

/** @param {string} name */
export function themed(name) {
  return getComputedStyle(document.body).getPropertyValue(`--${name}`);
}

/** An empty text hides it. @param {string} text */
export function showTip(text, x = 0, y = 0) {
  const tip = byId("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0";
  tip.style.left = `${Math.max(0, Math.min(x + 12, innerWidth - tip.offsetWidth - 8))}px`;
  tip.style.top = `${y + 20 + tip.offsetHeight > innerHeight ? Math.max(0, y - tip.offsetHeight - 12) : y + 20}px`;
}
