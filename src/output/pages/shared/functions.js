// The table of functions, with the callers and callees of the selected one.
import { button, make } from "./dom.js";
import { aboutLabel } from "./flame.js";
import { findingsAbout } from "./findings.js";
import { openMenu } from "./menu.js";
import { costTable, numberCell, SELF_TITLES, shareCell, textCell } from "./table.js";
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
  return make("div", { className: "pane aside stacked" }, ...panes);
}

/** @typedef {{ label: number, self: number, total: number, state?: string, wait?: string }} Row */

/** As in `report`: stretches of time have a row for each state and kind of wait. @param {Page} page @returns {Row[]} */
function rankedRows({ query, profile, state }) {
  const [{ self, total }, before] = query.functions;
  if (!query.event.isTimed || state.baseline) {
    return Array.from(total, (sum, label) => ({ label, self: self[label], total: sum })).filter(
      (row) => row.total + before.total[row.label] > 0,
    );
  }
  const { links, linkCosts, functionOf } = query;
  const keys = profile.data.roots.map((root) => `${root.state},${root.wait},`);
  const sums = sumByKey(links, linkCosts, (link) =>
    links.frame[link] < 0 ? undefined : keys[profile.rootOf[links.node[link]]] + functionOf[links.frame[link]],
  );
  return [...sums].map(([key, sum]) => {
    const [doing, wait, label] = key.split(",");
    return { ...sum, state: doing, wait, label: Number(label) };
  });
}

/** @param {Page} page @returns {Shown} */
export function showFunctions(page) {
  const { query, state, profile } = page;
  const [now, before] = query.functions;
  const { whole } = query.weights;
  const sized = (/** @type {number} */ value) => amount(value, query.unit === "ns" ? "ns" : "");
  const changeOf =
    (/** @type {"self" | "total"} */ cost) =>
    (/** @type {Row} */ { label }) =>
      now[cost][label] - before[cost][label];
  const changeCell = (/** @type {number} */ change) =>
    numberCell(change, (change > 0 ? "+" : "") + sized(change), change > 0 ? "more" : "less");
  const binaryOf = (/** @type {Row} */ { label }) => baseName(profile.frames[profile.labels[label].frame].binary);
  const wordColumn = (/** @type {string} */ title, /** @type {"state" | "wait"} */ field) => ({
    title,
    width: "84px",
    key: (/** @type {Row} */ row) => row[field] ?? "",
    cell: (/** @type {Row} */ row) => textCell(row[field] ?? ""),
  });
  /** @type {{ title: string, key: (row: Row) => number | string, cell: (row: Row) => HTMLElement, width?: string }[]} */
  const columns = state.baseline
    ? [
        {
          title: "Self change",
          width: "104px",
          key: (row) => -Math.abs(changeOf("self")(row)),
          cell: (row) => changeCell(changeOf("self")(row)),
        },
        {
          title: "Total change",
          width: "108px",
          key: (row) => -Math.abs(changeOf("total")(row)),
          cell: (row) => changeCell(changeOf("total")(row)),
        },
        {
          title: "Self before",
          width: "96px",
          key: (row) => -before.self[row.label],
          cell: (row) => numberCell(before.self[row.label], sized(before.self[row.label])),
        },
        {
          title: "Growth",
          width: "96px",
          key: (row) => -changeOf("self")(row) / (before.self[row.label] || Number.MIN_VALUE),
          cell: (row) => numberCell(changeOf("self")(row), growth(before.self[row.label], row.self)),
        },
      ]
    : [
        { title: "Self", key: (row) => -row.self, cell: (row) => shareCell(row.self, whole) },
        { title: "Total", key: (row) => -row.total, cell: (row) => shareCell(row.total, whole) },
        {
          title: SELF_TITLES[query.unit],
          width: "96px",
          key: (row) => -row.self,
          cell: (row) => numberCell(row.self, sized(row.self)),
        },
        ...(query.event.isTimed ? [wordColumn("State", "state"), wordColumn("Wait", "wait")] : []),
        { title: "Binary", width: "110px", key: binaryOf, cell: (row) => textCell(binaryOf(row), "faint") },
      ];
  const keyed = [
    ...columns,
    { title: "Function", key: (/** @type {Row} */ { label }) => profile.labels[label].text, width: "" },
  ];
  const isReversed = state.sort.startsWith("-");
  const chosen = keyed.find(({ title }) => title === state.sort.replace("-", "")) ?? keyed[0];
  const { matches } = query;
  const order = rankedRows(page)
    .filter(({ label }) => !matches || matches[label])
    .map((row) => ({ row, key: chosen.key(row) }));
  order.sort((one, next) =>
    one.key === next.key ? next.row.total - one.row.total : one.key < next.key === isReversed ? 1 : -1,
  );

  const selected = query.functionOf[state.frame];
  const rows = order.slice(0, FIRST_ROWS + state.rows).map(({ row }) =>
    functionRow(
      page,
      `function${row.state ?? ""}${row.wait?.replace(" ", "") ?? ""}`,
      row.label,
      columns.map(({ cell }) => cell(row)),
      selected ? 0.27 : 0.55,
    ),
  );
  const heads = keyed.map(({ title, width }) => ({
    title: title + (title === chosen.title ? (isReversed ? " ▴" : " ▾") : ""),
    width,
    isNumber: !["State", "Wait", "Binary", "Function"].includes(title),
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
