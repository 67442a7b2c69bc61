// The timeline: a lane for each process and thread.
import { button, make, penFor, showTip, themed } from "../shared/dom.js";
import { amount } from "../shared/words.js";
import { histogram, processesOf, roundStep } from "./threads.js";
/** @import { Page, Span } from "../shared/types.js" */
/** @import { Thread } from "./threads.js" */

export const THREAD_STATES = ["running", "runnable", "disk", "sleeping", "gap"];
const LANE_HEIGHT = 23;
const FIRST_LANES = 40;

/** @param {Page} page @param {HTMLCanvasElement} canvas @param {Thread[]} threads @param {Span} span */
function drawLane(page, canvas, threads, [from, to]) {
  const { profile, query, state } = page;
  const { events, roots, colors } = profile.data;
  const width = canvas.clientWidth;
  const pen = penFor(canvas, width, LANE_HEIGHT);
  /** @type {(sums: Float64Array[], fills: string[], full: number, bottom: number, height: number) => void} */
  const drawStacked = (sums, fills, full, bottom, height) => {
    const bar = width / sums[0].length;
    for (let bucket = 0; bucket < sums[0].length; bucket++) {
      sums.reduce((y, row, index) => {
        const part = row[bucket] > 0 ? Math.max(0.6, (row[bucket] / full) * height) : 0;
        pen.fillStyle = fills[index];
        if (part > 0) pen.fillRect(bucket * bar, y - part, bar + 0.3, part);
        return y - part;
      }, bottom);
    }
  };
  const highest = (/** @type {Float64Array[]} */ sums) =>
    Math.max(...sums[0].map((_, at) => sums.reduce((sum, row) => sum + row[at], 0)));
  const bucketsOf = (/** @type {number} */ count) => ({ from, step: (to - from) / count, count });

  const timed = query.event.isTimed ? state.event : events.findIndex(({ isTimed }) => isTimed);
  const stateHeight = timed < 0 ? 0 : query.event.isTimed ? LANE_HEIGHT - 2 : 6;
  if (timed >= 0) {
    const rows = roots.map((root) => THREAD_STATES.indexOf(root.state === "unknown" ? "gap" : root.state));
    const sums = histogram(
      page,
      threads,
      timed,
      bucketsOf(Math.ceil(width)),
      THREAD_STATES.length,
      (node) => rows[profile.rootOf[node]],
    );
    const fills = THREAD_STATES.map((name) => colors[name]);
    drawStacked(sums, fills, Math.max(highest(sums), (to - from) / Math.ceil(width)), LANE_HEIGHT, stateHeight);
  }
  if (query.event.isTimed) return;
  const { end } = query.links;
  const buckets = bucketsOf(Math.ceil(width / 3));
  const sums = histogram(page, threads, state.event, buckets, 2, (node) => (end[node] < 0 ? 1 : 0));
  // A full bar is one busy CPU, where the event can tell.
  const full = Math.max(highest(sums), query.event.countsTime ? buckets.step : 0);
  drawStacked(sums, [themed("bar"), themed("rule")], full, LANE_HEIGHT - stateHeight, LANE_HEIGHT - stateHeight - 2);
}

/** What the threads cost around a share of the span. @param {Page} page @param {Thread[]} threads @param {Span} span @param {number} share */
function valueAt(page, threads, [first, last], share) {
  const step = roundStep((last - first) / 300);
  const from = Math.floor((first + share * (last - first)) / step) * step;
  const [[sum]] = histogram(page, threads, page.state.event, { from, step, count: 2 }, 1, () => 0);
  return `${from / 1e9} s\n${amount(sum, page.query.event.countsTime ? "ns" : "events")} in ${amount(step, "ns")}`;
}

/** @param {HTMLCanvasElement} canvas @param {Span} span */
function drawAxis(canvas, [from, to]) {
  const width = canvas.clientWidth;
  const pen = penFor(canvas, width, LANE_HEIGHT);
  const step = roundStep(((to - from) * 90) / width);
  pen.fillStyle = themed("faint");
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
    const x = ((time - from) / (to - from)) * width;
    pen.fillRect(x, 8, 1, LANE_HEIGHT);
    pen.fillText(`${time / 1e9} s`, x + 4, 13);
  }
}

/** @template {{ name: string }} Item @param {Item[]} items @param {(item: Item) => number} idOf @param {boolean} areGrouped */
function namedGroups(items, idOf, areGrouped) {
  /** @type {Map<string | number, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = areGrouped ? item.name : idOf(item);
    (groups.get(key) ?? groups.set(key, []).get(key))?.push(item);
  }
  return [...groups.values()].map((members) => ({
    name: `${members[0].name} ${members.length > 1 ? `× ${members.length}` : idOf(members[0])}`,
    members,
  }));
}

/** Each process, and then its threads if they differ. @param {Page} page */
function lanesOf(page) {
  const { groupsLanes } = page.state;
  const weightOf = (/** @type {{ members: { weight: number }[] }} */ { members }) =>
    members.reduce((sum, { weight }) => sum + weight, 0);
  return namedGroups(processesOf(page), ({ pid }) => pid, groupsLanes)
    .sort((one, next) => weightOf(next) - weightOf(one))
    .flatMap(({ name, members }) => {
      const threads = members.flatMap((process) => process.threads);
      const parts = namedGroups(threads, ({ tid }) => tid, groupsLanes);
      return [
        { name, threads, isThread: false },
        ...(parts.length > 1 ? parts.map((part) => ({ name: part.name, threads: part.members, isThread: true })) : []),
      ];
    });
}

/** Fills `holder`. Each lane's button lists its threads. @param {Page} page @param {HTMLElement} holder @param {Span} span */
export function showLanes(page, holder, span) {
  const all = lanesOf(page).filter(({ name }) => name.includes(page.state.lanes));
  const axis = make("canvas", {
    id: "ruler",
    tabIndex: 0,
    role: "application",
    ariaLabel: "Time. Arrows move the range, and with Shift resize it.",
  });
  const lanes = make("div", { id: "lanes" });
  const heading = make("span", { className: "faint" });
  const scrollTop = holder.querySelector("#lanes")?.scrollTop ?? 0;
  holder.replaceChildren(make("div", { id: "axis" }, make("div", { className: "lane" }, heading, axis)), lanes);
  drawAxis(axis, span);
  const addLanes = () => {
    const first = lanes.childElementCount;
    const added = all.slice(first, first + FIRST_LANES).map(({ name, threads, isThread }, index) => {
      const tids = threads.map(({ tid }) => tid);
      const pick = button(`lane${first + index}`, name, () => {}, {
        className: `plain one-line${isThread ? " thread" : ""}`,
        title: name,
      });
      pick.dataset.tids = `${tids}`;
      pick.onclick = (event) => {
        const others = page.state.tids.filter((tid) => !tids.includes(tid));
        const adds = event.ctrlKey || event.metaKey || event.shiftKey;
        const drops = pick.ariaPressed === "true" && (adds || others.length === 0);
        page.update({ tids: [...(adds ? others : []), ...(drops ? [] : tids)] });
      };
      const canvas = make("canvas", {});
      canvas.onmousemove = (event) =>
        showTip(valueAt(page, threads, span, event.offsetX / canvas.clientWidth), event.clientX, event.clientY);
      canvas.onmouseleave = () => showTip("");
      lanes.append(make("div", { className: "lane" }, pick, canvas));
      return { canvas, threads };
    });
    for (const { canvas, threads } of added) drawLane(page, canvas, threads, span);
    markLanes(page, holder);
  };
  addLanes();
  while (lanes.scrollHeight < scrollTop + lanes.clientHeight && lanes.childElementCount < all.length) addLanes();
  lanes.scrollTop = scrollTop;
  lanes.onscroll = () => {
    if (lanes.scrollTop + 2 * lanes.clientHeight > lanes.scrollHeight) addLanes();
  };
}

/** @param {Page} page @param {HTMLElement} holder */
export function markLanes({ state }, holder) {
  const chosen = new Set(state.tids);
  for (const pick of holder.querySelectorAll("button")) {
    pick.ariaPressed = `${pick.dataset.tids?.split(",").every((tid) => chosen.has(Number(tid)))}`;
  }
}
