// The flame graph, top-down and bottom-up. Boxes are made only when their parent is drawn.
import { button, make, swatch, toggle } from "./dom.js";
import { findingsAbout } from "./findings.js";
import { amount, growth, percentage, shortened } from "./words.js";
/** @import { Box, Page, Picture, Placed, Shown } from "./types.js" */

const NARROWEST_BOX = 0.5;
const STITCHED = "Stitched stacks were cut, and have taken their outer frames from other samples of their thread.";

/** In a comparison a box is as wide as both sides together, so that code which only one has still shows. @param {Page} page @param {Box} box */
function widthOf(page, box) {
  return box.weight + (page.state.baseline ? box.other : 0);
}

/** @param {Page} page @param {Box} parent */
function calleeBoxes({ query, profile }, parent) {
  const { firstChild, nextSibling, label, costs, other } = query.boxes;
  /** @type {Box[]} */
  const boxes = [];
  for (let node = firstChild[parent.node]; node > 0; node = nextSibling[node]) {
    if (costs.total[node] + other.total[node] === 0) continue;
    boxes.push({ node, label: label[node], weight: costs.total[node], other: other.total[node], parent });
  }
  return boxes.sort((one, next) => (profile.labels[one.label].text < profile.labels[next.label].text ? -1 : 1));
}

/** @param {Page} page @param {Box} box */
function callerBoxes(page, box) {
  const { count, parent, label, costs, other } = page.query.boxes;
  /** @type {Map<number, Box & { stacks: number[] }>} */
  const byLabel = new Map();
  /** @type {(node: number, leaf: number) => void} */
  const add = (node, leaf) => {
    let caller = byLabel.get(label[node]);
    if (!caller)
      byLabel.set(label[node], (caller = { node, label: label[node], weight: 0, other: 0, stacks: [], parent: box }));
    caller.weight += costs.self[leaf];
    caller.other += other.self[leaf];
    caller.stacks.push(node, leaf);
  };
  const { stacks } = box;
  for (let at = 0; stacks && at < stacks.length; at += 2)
    if (parent[stacks[at]] > 0) add(parent[stacks[at]], stacks[at + 1]);
  for (let node = 1; !stacks && node < count; node++) if (costs.self[node] + other.self[node] > 0) add(node, node);
  return [...byLabel.values()].sort((one, next) => widthOf(page, next) - widthOf(page, one) || one.label - next.label);
}

/** The labels from below the root to a box. @param {Box} box */
function pathTo(box) {
  const path = [];
  for (let step = box; step.parent; step = step.parent) path.push(step.label);
  return path.reverse();
}

/** The frame at which most of a box's weight lies, or -1. @param {Page} page @param {Box} box */
function hottestFrame({ query, profile }, box) {
  const { links, linkCosts, boxes } = query;
  const weights = new Float64Array(profile.frames.length);
  /** @type {Map<number, number>} */
  const reachedFrom = new Map();
  for (let at = 0; box.stacks && at < box.stacks.length; at += 2) reachedFrom.set(box.stacks[at + 1], box.stacks[at]);
  for (let link = 0; link < links.count; link++) {
    const weight = box.stacks ? linkCosts.self[link] : linkCosts.total[link];
    const node = weight === 0 ? undefined : box.stacks ? reachedFrom.get(boxes.ofLink[link]) : box.node;
    if (node === undefined) continue;
    let step = link;
    while (box.stacks && step >= 0 && boxes.ofLink[step] !== node) step = links.parent[step];
    if (boxes.ofLink[step] !== node || links.frame[step] < 0) continue;
    if (boxes.ofLink[links.parent[step]] !== node) weights[links.frame[step]] += weight;
  }
  return weights.reduce((best, weight, frame) => (weight > (weights[best] ?? 0) ? frame : best), -1);
}

/** All that a tip says of a label but its cost. @param {Page} page @param {number} number */
export function aboutLabel(page, number) {
  const label = page.profile.labels[number];
  const kind = label.kind.startsWith("tail")
    ? "tail call (it had jumped away, and is inferred from debug information)"
    : label.frame >= 0 && label.kind !== "user"
      ? label.kind
      : "";
  return [[kind, label.detail].filter(Boolean).join(": "), ...findingsAbout(page, label)].filter(Boolean);
}

/** @param {Page} page @param {Box} box */
function describeBox(page, box) {
  const { query, profile, state } = page;
  const sized = (/** @type {number} */ value) => amount(value, query.unit);
  const lines = [profile.labels[box.label].text];
  if (state.baseline) {
    lines.push(`${sized(box.other)} → ${sized(box.weight)} (${growth(box.other, box.weight)})`);
  } else {
    const self = state.tab === "flame" ? `; self ${sized(query.boxes.costs.self[box.node])}` : "";
    lines.push(`${sized(box.weight)}, ${percentage(box.weight, query.weights.whole)}${self}`);
    if (box.other > 0) lines.push(`${percentage(box.other, box.weight)} of it is underlined. ${STITCHED}`);
  }
  const hottest = profile.labels[box.label].frame < 0 ? undefined : profile.frames[hottestFrame(page, box)];
  if (hottest?.file) lines.push(`${hottest.file}:${hottest.line}`);
  return [...lines, ...aboutLabel(page, box.label)].join("\n");
}

/** @param {Page} page @returns {Picture} */
function flamePicture(page) {
  const { query, state } = page;
  const { boxes, found } = query;
  const isBottomUp = state.tab === "flip";
  const childrenOf = (/** @type {Box} */ box) => (box.children ??= (isBottomUp ? callerBoxes : calleeBoxes)(page, box));
  const holdsMatch = (/** @type {Box} */ box) =>
    box.stacks ? box.stacks.some((node, at) => at % 2 === 0 && found?.above[node]) : found?.below[box.node];
  /** @type {Box[]} */
  const path = [
    query.remember("rootBox", [boxes, isBottomUp], () => ({
      node: 0,
      label: 0,
      weight: boxes.costs.total[0],
      other: boxes.other.total[0],
    })),
  ];
  for (const label of state.zoomedTab === state.tab ? state.zoom : []) {
    const child = childrenOf(path[path.length - 1]).find((box) => box.label === label);
    if (!child) break;
    path.push(child);
  }
  /** @type {Map<Box, string>} */
  const descriptions = new Map();
  return {
    identity: `${state.tab} ${state.zoom}`,
    focusRow: path.length - 1,
    layOut(width, most) {
      const scale = width / (widthOf(page, path[path.length - 1]) || 1);
      /** @type {Placed[][]} */
      const rows = path.map((box, row) => [{ box, x: 0, width, isAbove: row + 1 < path.length }]);
      /** @type {[number, number][]} */
      const ticks = [];
      while (rows.length < most) {
        const below = [];
        for (const placed of rows[rows.length - 1]) {
          let { x } = placed;
          for (const box of childrenOf(placed.box)) {
            const boxWidth = widthOf(page, box) * scale;
            if (boxWidth >= NARROWEST_BOX) below.push({ box, x, width: boxWidth });
            if (found && boxWidth < 2 && (boxWidth < NARROWEST_BOX ? holdsMatch(box) : query.matches?.[box.label]))
              ticks.push([rows.length, x]);
            x += boxWidth;
          }
        }
        if (below.length === 0) break;
        rows.push(below);
      }
      return { rows, ticks };
    },
    describe: (box) => descriptions.get(box) ?? descriptions.set(box, describeBox(page, box)).get(box) ?? "",
    activate: (box) => page.update({ zoom: pathTo(box), frame: page.profile.labels[box.label].frame }),
  };
}

/** @param {Page} page */
export function boxLegend({ profile, query, state }) {
  const { colors, roots } = profile.data;
  const kinds = new Set([
    ...profile.frames.slice(4).map(({ kind }) => kind),
    ...profile.prefixes.flatMap((labels, root) =>
      roots[root].event === state.event ? labels.map((label) => profile.labels[label].kind) : [],
    ),
  ]);
  kinds.delete("thread");
  const swatches =
    state.baseline && state.tab !== "order"
      ? ["more", "the same", "less"].map((name) => swatch(name, colors[name]))
      : Object.keys(colors)
          .filter((kind) => kinds.has(kind))
          .map((kind) => swatch(kind, colors[kind]));
  const stitched = state.baseline ? 0 : query.boxes.other.total[0];
  const note =
    stitched > 0
      ? [
          make(
            "span",
            { className: "faint", title: STITCHED },
            ` · underlined: stitched (${percentage(stitched, query.weights.whole)})`,
          ),
        ]
      : [];
  return make("span", {}, ...swatches, ...note);
}

/** @param {Page} page @returns {Shown} */
export function showFlame(page) {
  const { state, query, profile, canvas } = page;
  const wrappers = query.wrappers.map((label) => shortened(profile.labels[label].text, 40));
  return {
    panes: [canvas.pane],
    tools: [
      button("reset", "Reset zoom", () => page.update({ zoom: [] }), {
        disabled: state.zoom.length === 0,
        title: "Escape",
      }),
      ...(wrappers.length > 0
        ? [
            toggle("outer", "One-sided callers", state.showsOuter, (showsOuter) =>
              page.update({ showsOuter, zoom: [] }),
            ),
          ]
        : []),
      make("span", { className: "grows" }),
      boxLegend(page),
    ],
    note:
      wrappers.length > 0 && !state.showsOuter
        ? `Only one side has these callers, so they are left out: ${wrappers.join(", ")}`
        : "",
    draw: () => canvas.show(flamePicture(page)),
  };
}
