// The lines and instructions of the selected function, as shares of its Total.
import { make, toggle } from "../shared/dom.js";
import { findingsAbout } from "../shared/findings.js";
import { costTable, numberCell, SELF_TITLES, shareCell, textCell } from "../shared/table.js";
import { sumByKey } from "../shared/weights.js";
import { amount, baseName } from "../shared/words.js";
/** @import { Page, Shown } from "../shared/types.js" */

/** @typedef {{ self: number, total: number }} Sum */
/** @typedef {{ whole: number, unit: string }} Scale */

/**
 * A table of those rows from `first` to `last` that lie within `context` of one with a cost.
 * @param {Map<number, Sum>} sums @param {Scale} scale @param {[number, number]} bounds @param {number} context
 * @param {import("../shared/table.js").Column[]} columns @param {(row: number) => HTMLElement[] | undefined} cellsOf
 */
function listingTable(sums, { whole, unit }, [first, last], context, columns, cellsOf) {
  const rows = [];
  let next = first;
  for (const costly of [...sums.keys()].sort((one, other) => one - other)) {
    if (rows.length > 0 && costly - context > next)
      rows.push(make("tr", {}, make("td", { colSpan: 4, className: "faint" }, "⋮")));
    for (next = Math.max(next, costly - context); next <= Math.min(last, costly + context); next++) {
      const { self, total } = sums.get(next) ?? { self: 0, total: 0 };
      const cells = cellsOf(next);
      if (cells)
        rows.push(
          make(
            "tr",
            { className: "code" },
            shareCell(self, whole),
            shareCell(total, whole),
            numberCell(self, amount(self, unit === "ns" ? unit : "")),
            ...cells,
          ),
        );
    }
  }
  return costTable(
    [
      { title: "Self", isNumber: true },
      { title: "Total", isNumber: true },
      { title: SELF_TITLES[unit], isNumber: true },
      ...columns,
    ],
    rows,
  );
}

/** Splits keys that are `group * 2 ** 32 + row`; the costliest group first. @param {Map<number, Sum>} sums */
function byGroup(sums) {
  /** @type {Map<number, Map<number, Sum>>} */
  const groups = new Map();
  for (const [key, sum] of sums) {
    const group = Math.floor(key / 2 ** 32);
    groups.set(group, (groups.get(group) ?? new Map()).set(key % 2 ** 32, sum));
  }
  const weightOf = (/** @type {Map<number, Sum>} */ rows) =>
    [...rows.values()].reduce((all, { total }) => all + total, 0);
  return [...groups].sort(([, one], [, next]) => weightOf(next) - weightOf(one));
}

/** @param {Page} page @param {(link: number) => boolean} isOwn @param {number} whole */
function linePane({ profile, query }, isOwn, whole) {
  const { links, linkCosts } = query;
  const { columns, data } = profile;
  const sums = sumByKey(links, linkCosts, (link) =>
    isOwn(link) ? columns.file[links.frame[link]] * 2 ** 32 + columns.line[links.frame[link]] : undefined,
  );
  const parts = byGroup(sums).flatMap(([file, lines]) => {
    if (file === 0) return [make("p", {}, "There is code of it without lines: it has no debug information.")];
    const texts = data.exploration?.code?.sources.find((source) => source.file === file)?.lines;
    const why = "was not found, or may not be the one that was compiled; --source-map OLD=NEW says where it is";
    const cellsOf = (/** @type {number} */ line) =>
      texts?.[line] === undefined && !lines.has(line)
        ? undefined
        : [textCell(`${line}`, "faint"), textCell(texts?.[line] ?? "")];
    return [
      make("h2", {}, data.texts[file]),
      ...(texts || !data.exploration?.code ? [] : [make("p", {}, `The text of this file ${why}.`)]),
      listingTable(
        lines,
        { whole, unit: query.unit },
        [0, Infinity],
        4,
        [{ title: "Line", width: "56px" }, { title: "Source" }],
        cellsOf,
      ),
    ];
  });
  return make("div", { id: "lines", className: "pane", tabIndex: 0 }, ...parts);
}

/** @param {Page} page @param {(link: number) => boolean} isOwn @param {number} whole */
function instructionPane({ profile, query, state }, isOwn, whole) {
  const MOST_COPIES = 12;
  const { links, linkCosts } = query;
  const { columns, item, frames, places } = profile;
  const { code, codeFile } = profile.data.exploration ?? {};
  if (!code) {
    const why = codeFile ? `are in the private file ${codeFile.name}, which is not beside this page` : "were left out";
    return make(
      "div",
      { id: "instructions", className: "pane", tabIndex: 0 },
      make("p", {}, `Source and instructions ${why}.`),
    );
  }
  const { listings } = code;
  // An instruction's Self includes what is inlined there.
  const self = linkCosts.self.slice();
  for (let link = links.count - 1; link > 0; link--) {
    if (self[link] > 0 && links.node[links.parent[link]] === links.node[link]) self[links.parent[link]] += self[link];
  }
  /** @type {Map<number, number>} */
  const placeOf = new Map();
  const sums = sumByKey(links, { self, total: linkCosts.total }, (link) => {
    if (!isOwn(link) || profile.parent[links.node[link]] < 0) return undefined;
    const place = item[links.node[link]];
    const key = columns.listing[place] * 2 ** 32 + columns.row[place];
    placeOf.set(key, place);
    return key;
  });
  const texts = query.remember("instructions", [], () =>
    new TextDecoder().decode(new Uint8Array(columns.instructionText ?? [])).split("\n"),
  );
  const groups = byGroup(sums);
  const parts = groups.slice(0, state.listsAll ? undefined : MOST_COPIES).flatMap(([number, rows]) => {
    if (number === 0)
      return [
        make(
          "p",
          {},
          "The page lacks instructions of it: it holds those of the costliest functions. perfsym annotate lists any.",
        ),
      ];
    const { name, start, length } = listings[number - 1];
    const first = listings.slice(0, number - 1).reduce((sum, listing) => sum + listing.length, 0);
    const cellsOf = (/** @type {number} */ row) => {
      const frame = frames[places[placeOf.get(number * 2 ** 32 + row) ?? -1]?.at(-1) ?? -1];
      const address = (BigInt(start) + BigInt(columns.instructionOffset[first + row])).toString(16);
      const position = frame?.file ? `${baseName(frame.file)}:${frame.line}` : "";
      return [
        textCell(address.slice(-8), "faint", address),
        textCell(texts[first + row]),
        textCell(position, "faint", `${position} ${frame?.title ?? ""}`),
      ];
    };
    const heads = [{ title: "Address", width: "74px" }, { title: "Instruction" }, { title: "Line", width: "20%" }];
    return [
      make("h2", { className: "one-line", title: name }, name),
      listingTable(rows, { whole, unit: query.unit }, [0, length - 1], state.listsAll ? length : 2, heads, cellsOf),
    ];
  });
  if (!state.listsAll && groups.length > MOST_COPIES)
    parts.push(make("p", {}, `It is inlined into ${groups.length - MOST_COPIES} more functions.`));
  return make("div", { id: "instructions", className: "pane", tabIndex: 0 }, ...parts);
}

/** The label of the selected function, or else of the costliest. @param {Page} page */
export function sourceSubject({ query, state }) {
  const [{ self }] = query.functions;
  return query.functionOf[state.frame] ?? self.reduce((best, weight, next) => (weight > self[best] ? next : best), 0);
}

/** @param {HTMLElement} pane */
function scrollToHottest(pane) {
  const rows = [...pane.querySelectorAll("tbody tr")];
  const weightOf = (/** @type {Element} */ row) =>
    [...row.children].slice(0, 2).reduce((sum, cell) => sum + Number(cell.getAttribute("data-value")), 0);
  const hottest = rows.reduce((best, row) => (weightOf(row) > weightOf(best) ? row : best), rows[0]);
  if (hottest)
    pane.scrollTop += hottest.getBoundingClientRect().top - pane.getBoundingClientRect().top - pane.clientHeight / 3;
}

/** @param {Page} page @returns {Shown} */
export function showSource(page) {
  const { query, state, profile } = page;
  const [{ self, total }] = query.functions;
  const { functionOf, links } = query;
  const label = sourceSubject(page);
  const { text } = profile.labels[label];
  if (total[label] === 0) return { panes: [], note: `${text} has no samples in what is chosen.` };
  const isOwn = (/** @type {number} */ link) => links.frame[link] >= 0 && functionOf[links.frame[link]] === label;
  const panes = [linePane(page, isOwn, total[label]), instructionPane(page, isOwn, total[label])];
  panes[0].prepend(
    ...findingsAbout(page, profile.labels[label]).map((line) => make("div", { className: "finding" }, line)),
  );
  const subject = state.frame < 0 ? `${text.slice(0, 200)}, the costliest function,` : "It";
  return {
    panes,
    draw: () => query.remember("scrolledTo", [label], () => panes.forEach(scrollToHottest)),
    tools: [toggle("listsAll", "All instructions", state.listsAll, (listsAll) => page.update({ listsAll }))],
    note: `${subject} takes ${amount(self[label], query.unit)} itself, and ${amount(total[label], query.unit)} with its callees, which is 100% here.`,
  };
}
