// The dialogs: a frame's menu, a new transform, and help.
import { button, byId, chooser, copyText, make, showTip } from "./dom.js";
import { findingsAbout } from "./findings.js";
import { literally, mistakeIn } from "./patterns.js";
import { baseName } from "./words.js";
/** @import { Edit, Page } from "./types.js" */

function theDialog() {
  return /** @type {HTMLDialogElement} */ (byId("menu"));
}

/** @param {Node[]} content @param {MouseEvent} [pointer] */
function openDialog(content, pointer) {
  const dialog = theDialog();
  showTip("");
  dialog.replaceChildren(...content);
  dialog.style.margin = "";
  if (!dialog.open) dialog.showModal();
  dialog.onclick = (event) => {
    if (event.target === dialog) dialog.close();
  };
  dialog.onkeydown = (event) => {
    const here = document.activeElement;
    const next = { ArrowDown: here?.nextElementSibling, ArrowUp: here?.previousElementSibling }[event.key];
    if (here instanceof HTMLButtonElement && next instanceof HTMLButtonElement) next.focus();
  };
  dialog.querySelector("button")?.focus();
  if (!pointer) return;
  const left = Math.min(pointer.clientX, innerWidth - dialog.offsetWidth - 8);
  dialog.style.margin = `${Math.max(0, Math.min(pointer.clientY, innerHeight - dialog.offsetHeight - 8))}px 0 0 ${Math.max(0, left)}px`;
}

/** @param {string} text @param {string} hint @param {() => void} act */
function menuItem(text, hint, act) {
  const item = button("", text, () => {
    theDialog().close();
    act();
  });
  item.append(make("code", { className: "faint" }, hint));
  return item;
}

/** @param {Page} page @param {Edit} edit */
function addEdit(page, edit) {
  page.update({ edits: [...page.state.edits.filter((other) => `${other}` !== `${edit}`), edit], zoom: [] });
}

/** @param {Page} page @param {string} text @param {Edit} edit */
function editItem(page, text, edit) {
  return menuItem(text, `--${edit[0]}`, () => addEdit(page, edit));
}

/** @param {Page} page */
function generalItems(page) {
  return [
    editItem(page, "Hide libraries and runtimes", ["hide-runtime", ""]),
    editItem(page, "Fold recursion", ["fold-recursion", ""]),
  ];
}

/** @param {Page} page @param {number} frame @param {MouseEvent} [pointer] */
export function openMenu(page, frame, pointer) {
  const { title, name, binary, file } = page.profile.frames[frame];
  // Only its title tells it from its namesakes.
  const exactly = `^${literally(title)}$`;
  const folder = file.slice(0, Math.max(0, file.lastIndexOf("/")));
  const warnings = findingsAbout(page, page.profile.labels[page.profile.functionOf[frame]]);
  const items = [
    menuItem("Callers and callees", "", () => page.update({ frame, tab: "functions" })),
    page.views.source && menuItem("Source and instructions", "", () => page.update({ frame, tab: "source" })),
    menuItem("Copy the name", "c", () => copyText(title)),
    name && editItem(page, "Keep only stacks with it", ["focus", exactly]),
    name && editItem(page, "Drop stacks with it", ["ignore", exactly]),
    name && editItem(page, "Start stacks at it", ["show-from", exactly]),
    name && editItem(page, "Charge it to its callers", ["hide", exactly]),
    binary && editItem(page, `Hide ${baseName(binary)}`, ["hide-binary", `^${literally(binary)}$`]),
    folder && editItem(page, `My code is in ${folder}`, ["mine", folder]),
    ...generalItems(page),
  ];
  openDialog(
    [
      make("h2", {}, title),
      ...warnings.map((line) => make("p", {}, line)),
      ...items.filter((item) => item instanceof Node),
    ],
    pointer,
  );
}

/** @param {string} path */
function mistakeInFolder(path) {
  return /[^./]/.test(path) ? "" : "a page has no working folder; give the folder as the names of the files have it";
}

/** @param {Page} page */
export function openTransforms(page) {
  const options = ["focus", "ignore", "hide", "show-from", "hide-binary", "mine"];
  const option = chooser(
    "option",
    "Transform",
    options.map((name) => `--${name}`),
    0,
    () => {},
  );
  const value = make("input", {
    id: "pattern",
    ariaLabel: "Pattern or path",
    placeholder: "regular expression or path",
    className: "grows",
  });
  const mistake = make("p", { className: "mistake", role: "alert" });
  const form = make(
    "form",
    {},
    make("nav", {}, option, value, make("input", { type: "submit", value: "Add" })),
    mistake,
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    mistake.textContent = option.value === "--mine" ? mistakeInFolder(value.value) : mistakeIn(value.value);
    if (mistake.textContent) return;
    theDialog().close();
    addEdit(page, [options[option.selectedIndex], value.value]);
  };
  openDialog([
    make("p", {}, "A pattern matches anywhere in a frame's function, source file or binary."),
    form,
    ...generalItems(page),
  ]);
  value.focus();
}

/** @param {Page} page */
export function openHelp(page) {
  const lines = [
    "A box is a function, and its width is its share of the cost. Below it are the functions that it calls; bottom-up, those that call it.",
    "Click a box to zoom, and right-click it for its menu.",
    ...(page.views.source
      ? [
          "Drag across the timeline to pick a time, and click a name there to pick a thread; Ctrl adds one. All views follow.",
        ]
      : []),
    `Keys: 1 to ${Object.keys(page.views).length} choose the view. / searches, and Enter there steps through the matches. Arrows move among boxes and rows, and Enter picks one. m opens its menu, c copies its name, and Escape zooms out.${page.views.source ? " On the timeline, arrows move the range, and with Shift resize it." : ""}`,
    "A search finds what --focus does: functions, files and binaries. As a pattern, it ignores case after (?i).",
    "The address holds all that you have chosen: Back undoes, and a link shows the same.",
  ];
  openDialog([
    make("h2", {}, "How to read this page"),
    ...lines.map((line) => make("p", {}, line)),
    menuItem("Close", "Escape", () => {}),
  ]);
}
