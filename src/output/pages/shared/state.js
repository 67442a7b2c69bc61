// The state lives in the URL, which holds what differs from the first one.
/** @import { Data, State } from "./types.js" */

const MOST_UNGROUPED_PROCESSES = 40;

/** @param {Data} data @returns {State} */
export function firstState(data) {
  const isComparison = data.sides.length > 0;
  return {
    tab: "flame",
    event: 0,
    recording: isComparison ? 1 : 0,
    tids: [],
    range: null,
    bySamples: data.bySamples,
    edits: data.exploration?.foldsRecursion ? [["fold-recursion", ""]] : [],
    showsScheduler: !data.exploration || data.exploration.options.some(({ option }) => option === "--show-scheduler"),
    baseline: isComparison ? { recording: 0, tids: [], range: null } : null,
    normalizes: data.normalizes,
    showsOuter: false,
    zoom: [],
    zoomedTab: "flame",
    frame: -1,
    search: "",
    isRegex: false,
    sort: "",
    rows: 0,
    listsAll: false,
    showsHeat: false,
    lanes: "",
    groupsLanes: new Set(data.roots.map(({ pid }) => pid)).size > MOST_UNGROUPED_PROCESSES,
    window: null,
  };
}

/** @param {State} first @param {string} hash @returns {State} */
export function stateFrom(first, hash) {
  /** @type {Record<string, unknown>} */
  const state = { ...first };
  for (const [key, text] of new URLSearchParams(hash.slice(1))) {
    if (Object.hasOwn(state, key)) state[key] = typeof state[key] === "string" ? text : JSON.parse(text);
  }
  return { ...first, ...state };
}

/** @param {State} first @param {State} state */
export function hashFor(first, state) {
  const textsOf = (/** @type {State} */ values) =>
    new Map(
      Object.entries(values).map(([key, value]) => [key, typeof value === "string" ? value : JSON.stringify(value)]),
    );
  const usual = textsOf(first);
  return `#${new URLSearchParams([...textsOf(state)].filter(([key, text]) => usual.get(key) !== text))}`;
}
