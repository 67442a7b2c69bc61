// Draws rows of boxes, and lets the pointer and the keyboard move among them.
import { copyText, make, penFor, showTip } from "./dom.js";
import { openMenu } from "./menu.js";
import { shortened } from "./words.js";
/** @import { Box, Page, Picture, Placed } from "./types.js" */

const ROW_HEIGHT = 18;
const MATCH_COLOR = "#e879f9";
const BOX_INK = "#1d2228";

/** @param {string} from @param {string} to @param {number} share */
function blend(from, to, share) {
  const channel = (/** @type {number} */ at) =>
    (1 - share) * parseInt(from.slice(at, at + 2), 16) + share * parseInt(to.slice(at, at + 2), 16);
  return `rgb(${[1, 3, 5].map(channel)})`;
}

export class BoxCanvas {
  #canvas = make("canvas", {
    id: "graph",
    tabIndex: 0,
    role: "application",
    ariaLabel: "Boxes. Arrows move, and Enter picks.",
  });
  #extent = make("div", {}, this.#canvas);
  pane = make("div", { id: "viewport", className: "pane" }, this.#extent);
  /** @type {Picture | undefined} */
  #picture;
  /** @type {ReturnType<Picture["layOut"]>} */
  #layout = { rows: [], ticks: [] };
  #laidOut = 0;
  #scroll = 0;
  #showsCursor = false;
  /** The keyboard's place. */
  #cursor = { row: 0, x: 0 };
  /** @type {MouseEvent | null} */
  #pointer = null;

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    this.#canvas.onmousemove = (event) => this.#hover(event);
    this.#canvas.onmouseleave = () => this.#hover(null);
    this.#canvas.onclick = (event) => {
      // By the second click of a pair, another box lies under the pointer.
      if (event.detail < 2) this.#act(this.#under(event), "Enter");
    };
    this.#canvas.oncontextmenu = (event) => {
      event.preventDefault();
      this.#act(this.#under(event), "m", event);
    };
    this.#canvas.onkeydown = (event) => this.#press(event);
    this.#canvas.onfocus = this.#canvas.onblur = () => {
      this.#showsCursor = this.#canvas.matches(":focus-visible");
      this.#draw();
    };
    this.pane.onscroll = () => {
      if (this.pane.isConnected) this.#scroll = this.pane.scrollTop;
      this.#draw();
    };
  }

  /** @param {Picture} picture */
  show(picture) {
    if (picture.identity !== this.#picture?.identity) {
      const top = picture.focusRow * ROW_HEIGHT;
      if (top < this.#scroll || top > this.#scroll + this.pane.clientHeight * 0.7)
        this.#scroll = Math.max(0, top - 3 * ROW_HEIGHT);
      this.#cursor = { row: picture.focusRow, x: 0 };
    }
    this.#picture = picture;
    this.#laidOut = 0;
    this.#draw();
    this.pane.scrollTop = this.#scroll;
  }

  /** @param {number} row @param {number} x */
  #at(row, x) {
    return this.#layout.rows[row]?.find((placed) => x >= placed.x && x < placed.x + placed.width);
  }

  /** @param {MouseEvent} event */
  #under(event) {
    const { left, top } = this.#canvas.getBoundingClientRect();
    return this.#at(Math.floor((event.clientY - top + this.#scroll) / ROW_HEIGHT), event.clientX - left);
  }

  /** @param {MouseEvent | null} event */
  #hover(event) {
    this.#pointer = event;
    const placed = event && this.#under(event);
    showTip((placed && this.#picture?.describe(placed.box)) || "", event?.clientX, event?.clientY);
  }

  /** @param {Placed | undefined} placed @param {string} key @param {MouseEvent} [event] */
  #act(placed, key, event) {
    if (!placed) return;
    const { text, frame } = this.page.profile.labels[placed.box.label];
    if (key === "Enter") this.#picture?.activate(placed.box);
    if (key === "c") copyText(text);
    if ((key === "m" || key === "ContextMenu") && frame >= 0) openMenu(this.page, frame, event);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (!/^(Arrow.*|Enter|ContextMenu|c|m)$/.test(event.key)) return;
    event.preventDefault();
    event.stopPropagation();
    this.#pointer = null;
    this.#showsCursor = true;
    const { rows } = this.#layout;
    const { row, x } = this.#cursor;
    const here = this.#at(row, x) ?? rows[row]?.[0];
    if (!here) return;
    if (!event.key.startsWith("Arrow")) return this.#act(here, event.key);
    const nextRow = row + (event.key === "ArrowDown" ? 1 : event.key === "ArrowUp" ? -1 : 0);
    const inside = (rows[row + 1] ?? []).filter((placed) => placed.x >= here.x && placed.x < here.x + here.width);
    const next = {
      ArrowUp: this.#at(row - 1, x),
      ArrowDown: inside.sort((one, other) => other.width - one.width)[0],
      ArrowLeft: rows[row][rows[row].indexOf(here) - 1],
      ArrowRight: rows[row][rows[row].indexOf(here) + 1],
    }[event.key];
    if (!next) return;
    this.#cursor = { row: nextRow, x: next.x + next.width / 2 };
    const top = nextRow * ROW_HEIGHT;
    this.pane.scrollTop = this.#scroll = Math.max(
      top + ROW_HEIGHT - this.pane.clientHeight,
      Math.min(this.#scroll, top),
    );
    this.#draw();
  }

  /** @param {Box} box */
  #colorOf(box) {
    const { profile, query, state } = this.page;
    const { colors } = profile.data;
    if (query.matches?.[box.label]) return MATCH_COLOR;
    if (state.baseline && state.tab !== "order") {
      const change = (box.weight - box.other) / Math.max(box.weight, box.other, 1e-9);
      const { more, "the same": same, less } = colors;
      return blend(same, change > 0 ? more : less, Math.abs(change));
    }
    const { kind, text } = profile.labels[box.label];
    return blend(colors[kind], "#ffffff", ((text.length * 7 + text.charCodeAt(text.length >> 1)) % 8) / 22);
  }

  #draw() {
    if (!this.#picture || !this.pane.isConnected) return;
    const width = this.pane.clientWidth;
    const wanted = Math.ceil((this.#scroll + 2 * this.pane.clientHeight) / ROW_HEIGHT);
    if (wanted > this.#laidOut) this.#layout = this.#picture.layOut(width, (this.#laidOut = Math.ceil(wanted * 1.2)));
    const { rows, ticks } = this.#layout;
    const height = Math.min(this.pane.clientHeight, (rows.length + 1) * ROW_HEIGHT);
    this.#extent.style.height = `${(rows.length + 1) * ROW_HEIGHT}px`;
    this.#scroll = Math.max(0, Math.min(this.#scroll, (rows.length + 1) * ROW_HEIGHT - height));
    Object.assign(this.#canvas.style, { width: `${width}px`, height: `${height}px` });
    const pen = penFor(this.#canvas, width, height);
    pen.translate(0, -this.#scroll);
    const letter = pen.measureText("m").width;
    const first = Math.floor(this.#scroll / ROW_HEIGHT);
    rows.slice(first, first + height / ROW_HEIGHT + 2).forEach((row, index) => {
      for (const placed of row) this.#drawBox(pen, placed, (first + index) * ROW_HEIGHT, letter);
    });
    pen.globalAlpha = 1;
    pen.fillStyle = MATCH_COLOR;
    for (const [row, x] of ticks) pen.fillRect(Math.min(x, width - 2), row * ROW_HEIGHT, 2, ROW_HEIGHT - 1);

    const here = this.#showsCursor && this.#at(this.#cursor.row, this.#cursor.x);
    if (here)
      pen.strokeRect(here.x + 1, this.#cursor.row * ROW_HEIGHT + 1, Math.max(1, here.width - 3), ROW_HEIGHT - 3);
    if (!here || this.#pointer) return this.#hover(this.#pointer);
    const { left, top } = this.#canvas.getBoundingClientRect();
    showTip(this.#picture.describe(here.box), left + here.x, top + this.#cursor.row * ROW_HEIGHT - this.#scroll + 8);
  }

  /** @param {CanvasRenderingContext2D} pen @param {Placed} placed @param {number} y @param {number} letter */
  #drawBox(pen, { box, x, width, isAbove }, y, letter) {
    pen.globalAlpha = isAbove ? 0.65 : 1;
    pen.fillStyle = this.#colorOf(box);
    pen.fillRect(x, y, width > 2 ? width - 1 : width, ROW_HEIGHT - 1);
    if (box.other > 0 && !this.page.state.baseline) {
      pen.fillStyle = `${BOX_INK}90`;
      pen.fillRect(x, y + ROW_HEIGHT - 3, (width * box.other) / box.weight, 2);
    }
    const room = Math.floor((width - 7) / letter);
    if (room < 3) return;
    pen.fillStyle = BOX_INK;
    pen.fillText(shortened(this.page.profile.labels[box.label].text, room), x + 4, y + ROW_HEIGHT / 2);
  }
}
