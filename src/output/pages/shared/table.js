// Tables of costs, which the keyboard can walk.
import { button, make } from "./dom.js";
import { percentage } from "./words.js";

/** @typedef {{ title: string, width?: string, isNumber?: boolean, sort?: () => void }} Column */

/** By unit. @type {Record<string, string>} */
export const SELF_TITLES = { ns: "Self time", samples: "Samples", events: "Events" };

/** `value` stays on the cell unrounded, for scripts. @param {number} value @param {string} text */
export function numberCell(value, text, className = "") {
  const cell = make("td", { className: `number ${className}` }, value === 0 ? "" : text);
  cell.dataset.value = `${value}`;
  return cell;
}

/** @param {number} value @param {number} whole */
export function shareCell(value, whole) {
  const cell = numberCell(value, percentage(value, whole));
  cell.style.setProperty("--share", percentage(value, whole));
  return cell;
}

/** @param {string} text */
export function textCell(text, className = "", title = text) {
  return make("td", { className, title }, text);
}

/** @param {Column[]} columns @param {HTMLTableRowElement[]} rows */
export function costTable(columns, rows) {
  const heads = columns.map(({ title, width, isNumber, sort }, index) => {
    const head = make(
      "th",
      { className: isNumber ? "number" : "" },
      sort ? button(`sort${index}`, title, sort, { className: "plain" }) : title,
    );
    head.style.width = width ?? "";
    return head;
  });
  const body = make("tbody", {}, ...rows);
  body.onkeydown = (event) => {
    const row = /** @type {HTMLTableRowElement} */ (event.target);
    const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
    if (event.key === "Enter") row.click();
    if (!(next instanceof HTMLElement)) return;
    event.preventDefault();
    next.focus();
  };
  return make("table", {}, make("thead", {}, make("tr", {}, ...heads)), body);
}
