// The heat map. Time runs down each column and then on to the next, which shows what is short or periodic.
import { penFor, themed } from "../shared/dom.js";
import { amount } from "../shared/words.js";
import { histogram, processesOf, roundStep } from "./threads.js";
/** @import { Page, Span } from "../shared/types.js" */

const HEAT = { rows: 40, mostColumns: 120, left: 70, top: 20, height: 180 };

/** @param {Span} span */
function heatCells([first, last]) {
  const column = roundStep(Math.max(HEAT.rows, (last - first) / HEAT.mostColumns));
  const from = Math.floor(first / column) * column;
  const columns = Math.floor((last - from) / column) + 1;
  return { from, step: column / HEAT.rows, count: columns * HEAT.rows, column, columns };
}

/** The stretch of time of the cell under the pointer. @param {HTMLCanvasElement} canvas @param {Span} span @param {MouseEvent} event @returns {Span} */
export function heatCellAt(canvas, span, { clientX, clientY }) {
  const { from, step, columns } = heatCells(span);
  const { left, top, width } = canvas.getBoundingClientRect();
  /** @type {(share: number, count: number) => number} */
  const index = (share, count) => Math.max(0, Math.min(count - 1, Math.floor(share * count)));
  const row = index((clientY - top - HEAT.top) / (HEAT.height - HEAT.top), HEAT.rows);
  const cell = index((clientX - left - HEAT.left) / (width - HEAT.left), columns) * HEAT.rows + row;
  return [from + cell * step, from + (cell + 1) * step];
}

/** @param {Page} page @param {HTMLCanvasElement} canvas @param {Span} span */
export function drawHeatMap(page, canvas, span) {
  const { state, query } = page;
  const { end } = query.links;
  const cells = heatCells(span);
  // With its sleep, a thread's time is the same at every moment.
  const isAsleep = (/** @type {number} */ node) =>
    query.event.name === "wall" && page.profile.data.roots[page.profile.rootOf[node]].state === "sleeping";
  const [sums] = query.remember("heat", [end, state.recording, state.event, `${state.tids}`, `${span}`], () => {
    const threads = processesOf(page).flatMap((process) => process.threads);
    const chosen = threads.filter(({ tid }) => state.tids.length === 0 || state.tids.includes(tid));
    return histogram(page, chosen, state.event, cells, 1, (node) => (end[node] < 0 || isAsleep(node) ? -1 : 0));
  });
  const most = Math.max(...sums);
  const pen = penFor(canvas, canvas.clientWidth, HEAT.height);
  const [width, height] = [(canvas.clientWidth - HEAT.left) / cells.columns, (HEAT.height - HEAT.top) / HEAT.rows];
  const [usual, chosen] = [themed("bar"), themed("accent")];
  sums.forEach((sum, cell) => {
    const middle = cells.from + (cell + 0.5) * cells.step;
    const isChosen = state.range && middle >= state.range[0] && middle <= state.range[1];
    pen.fillStyle = isChosen ? chosen : usual;
    pen.globalAlpha = (isChosen ? 0.15 : 0) + (sum > 0 ? 0.1 + (0.75 * sum) / most : 0);
    pen.fillRect(
      HEAT.left + Math.floor(cell / HEAT.rows) * width,
      HEAT.top + (cell % HEAT.rows) * height,
      width - 0.5,
      height,
    );
  });
  pen.globalAlpha = 1;
  pen.fillStyle = themed("faint");
  for (let column = 0; column < cells.columns; column += roundStep(80 / width)) {
    pen.fillText(`${(cells.from + column * cells.column) / 1e9} s`, HEAT.left + column * width, 10);
  }
  pen.fillText("+0", 0, HEAT.top + 6);
  pen.fillText(`+${amount(cells.column, "ns").replace(/\.0+ /, " ")}`, 0, HEAT.height - 6);
}
