// The table of functions, with the callers and callees of the selected one.
import { button, make } from "./dom.js";
import { aboutLabel } from "./flame.js";
import { findingsAbout } from "./findings.js";
import { openMenu } from "./menu.js";
import { costTable, numberCell, shareCell, textCell } from "./table.js";
import { sumByKey } from "./weights.js";
import { amount, baseName, growth, shortened } from "./words.js";
/** @import { Page, Shown } from "./types.js" */

const FIRST_ROWS = 100;

/** By label: the kind that all its frames have, or "user". @param {Page} page */
function soleKinds({ query, profile }) {
  const { functionOf } = query;
  return query.remember("soleKinds", [functionOf], () => {
    const kinds = profile.labels.map(({ kind }) => kind);
    profile.frames.forEach(
      ({ kind }, frame) => kind === kinds[functionOf[frame]] || (kinds[functionOf[frame]] = "user"),
    );
    return kinds;
  });
}

/** @param {Page} page @param {string} table @param {number} label @param {HTMLElement[]} cells @param {number} share Of the window that the name has. */
function functionRow(page, table, label, cells, share) {
  const { text, frame } = page.profile.labels[label];
  const kind = soleKinds(page)[label];
  const name = textCell(
    shortened(text, Math.max(24, Math.floor((innerWidth * share) / 7.3))),
    "code",
    [text, ...aboutLabel(page, label)].join("\n"),
  );
  if (kind === "inlined" || kind.startsWith("tail")) name.append(make("i", { className: "faint" }, ` ${kind}`));
  if (kind === "unknown" && findingsAbout(page, page.profile.labels[label]).length > 0) name.prepend("⚠ ");
  const isSelected = label === page.query.functionOf[page.state.frame];
  const row = make(
    "tr",
    { id: `${table}${label}`, tabIndex: -1, className: isSelected ? "selected" : "" },
    ...cells,
    name,
  );
  row.onclick = () => page.update({ frame });
  row.dataset.frame = `${frame}`;
  row.oncontextmenu = (event) => {
    event.preventDefault();
    openMenu(page, frame, event);
  };
  return row;
}

/** @param {string} id @param {HTMLTableRowElement[]} rows @param {import("./table.js").Column[]} columns */
function functionPane(id, rows, columns) {
  if (rows.length > 0) (rows.find(({ className }) => className) ?? rows[0]).tabIndex = 0;
  return make("div", { id, className: "pane" }, costTable(columns, rows));
}

/** @param {Page} page @param {number} selected */
function neighbourPane(page, selected) {
  const { calls, weights, functions } = page.query;
  const { label, parent } = calls;
  const callers = sumByKey(calls, calls.costs, (node) =>
    label[node] === selected && parent[node] > 0 ? label[parent[node]] : undefined,
  );
  const callees = sumByKey(calls, calls.costs, (node) =>
    node > 0 && label[parent[node]] === selected ? label[node] : undefined,
  );
  const panes = Object.entries({ callers, callees }).map(([id, sums]) => {
    const sorted = [...sums].sort(([, one], [, next]) => next.total - one.total).slice(0, FIRST_ROWS);
    const rows = sorted.map(([other, { total }]) =>
      functionRow(
        page,
        id,
        other,
        [shareCell(total, weights.whole), shareCell(total, functions[0].total[selected])],
        0.2,
      ),
    );
    const columns = [
      { title: "Of all", isNumber: true },
      { title: "Of it", isNumber: true },
      { title: `${id === "callers" ? "Callers" : "Callees"} of ${page.profile.labels[selected].text}` },
    ];
    const pane = functionPane(id, rows, columns);
    if (sums.size > rows.length)
      pane.append(make("p", {}, `and ${sums.size - rows.length} smaller ones, which the command lists`));
    return pane;
  });
  const stack = make("div", { className: "pane" }, ...panes);
  stack.style.cssText = "display: flex; flex-direction: column; gap: 8px; flex: 0.6";
  return stack;
}

/** @param {Page} page @returns {Shown} */
export function showFunctions(page) {
  const { query, state, profile } = page;
  const [now, before] = query.functions;
  const { whole } = query.weights;
  const sized = (/** @type {number} */ value) => amount(value, query.unit === "ns" ? "ns" : "");
  const changeOf = (/** @type {"self" | "total"} */ cost) => (/** @type {number} */ label) =>
    now[cost][label] - before[cost][label];
  const changeCell = (/** @type {number} */ change) =>
    numberCell(change, (change > 0 ? "+" : "") + sized(change), change > 0 ? "more" : "less");
  const binaryOf = (/** @type {number} */ label) => baseName(profile.frames[profile.labels[label].frame].binary);
  /** @type {{ title: string, key: (label: number) => number | string, cell: (label: number) => HTMLElement, width?: string }[]} */
  const columns = state.baseline
    ? [
        {
          title: "Self change",
          width: "104px",
          key: (label) => -Math.abs(changeOf("self")(label)),
          cell: (label) => changeCell(changeOf("self")(label)),
        },
        {
          title: "Total change",
          width: "108px",
          key: (label) => -Math.abs(changeOf("total")(label)),
          cell: (label) => changeCell(changeOf("total")(label)),
        },
        {
          title: "Self before",
          width: "96px",
          key: (label) => -before.self[label],
          cell: (label) => numberCell(before.self[label], sized(before.self[label])),
        },
        {
          title: "Growth",
          width: "96px",
          key: (label) => -changeOf("self")(label) / (before.self[label] || Number.MIN_VALUE),
          cell: (label) => numberCell(changeOf("self")(label), growth(before.self[label], now.self[label])),
        },
      ]
    : [
        { title: "Self", key: (label) => -now.self[label], cell: (label) => shareCell(now.self[label], whole) },
        { title: "Total", key: (label) => -now.total[label], cell: (label) => shareCell(now.total[label], whole) },
        {
          title: { ns: "Self time", samples: "Samples", events: "Events" }[query.unit],
          width: "96px",
          key: (label) => -now.self[label],
          cell: (label) => numberCell(now.self[label], sized(now.self[label])),
        },
        { title: "Binary", width: "110px", key: binaryOf, cell: (label) => textCell(binaryOf(label), "faint") },
      ];
  const keyed = [
    ...columns,
    { title: "Function", key: (/** @type {number} */ label) => profile.labels[label].text, width: "" },
  ];
  const isReversed = state.sort.startsWith("-");
  const chosen = keyed.find(({ title }) => title === state.sort.replace("-", "")) ?? keyed[0];
  const { matches } = query;
  const labels = [...now.total.keys()].filter(
    (label) => now.total[label] + before.total[label] > 0 && (!matches || matches[label]),
  );
  const order = labels.map((label) => ({ label, key: chosen.key(label) }));
  order.sort((one, next) =>
    one.key === next.key ? now.total[next.label] - now.total[one.label] : one.key < next.key === isReversed ? 1 : -1,
  );

  const selected = query.functionOf[state.frame];
  const rows = order.slice(0, FIRST_ROWS + state.rows).map(({ label }) =>
    functionRow(
      page,
      "function",
      label,
      columns.map(({ cell }) => cell(label)),
      selected ? 0.27 : 0.55,
    ),
  );
  const heads = keyed.map(({ title, width }) => ({
    title: title + (title === chosen.title ? (isReversed ? " ▴" : " ▾") : ""),
    width,
    isNumber: title !== "Binary" && title !== "Function",
    sort: () => page.update({ sort: title === chosen.title && !isReversed ? `-${title}` : title }),
  }));
  const pane = functionPane("ranking", rows, heads);
  if (order.length > rows.length)
    pane.append(button("more", `Show more of ${order.length}`, () => page.update({ rows: 3 * rows.length })));
  return {
    panes: selected ? [pane, neighbourPane(page, selected)] : [pane],
    tools: [
      make("span", { className: "faint" }, "Self is a function's own cost, and Total includes all that it calls."),
    ],
  };
}
