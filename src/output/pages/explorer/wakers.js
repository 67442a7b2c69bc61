// What ended a wait.
import { button, make } from "../shared/dom.js";
import { costTable, textCell } from "../shared/table.js";
import { amount, baseName } from "../shared/words.js";
import { endsWait } from "./threads.js";
/** @import { Page, Span } from "../shared/types.js" */

/** The sample that ended the wait which is this one, if that is known. @param {Page} page @param {number} wait */
export function wakerOf({ profile, query, state }, wait) {
  const { node, time } = profile.samples;
  const rootAt = (/** @type {number} */ at) => profile.data.roots[profile.rootOf[node[at]]];
  const byStart = query.remember("wakers", [state.recording], () => {
    /** @type {Map<number, number>} */
    const starts = new Map();
    for (let at = 0; at < node.length; at++) {
      // Two waits that start at once cannot be told apart.
      if (endsWait(rootAt(at).state) && rootAt(at).recording === state.recording)
        starts.set(time[at], starts.has(time[at]) ? -1 : at);
    }
    return starts;
  });
  const at = ["sleeping", "disk"].includes(rootAt(wait).state) ? (byStart.get(time[wait]) ?? -1) : -1;
  if (at < 0) return undefined;
  const { state: kind, comm, tid } = rootAt(at);
  return { at, tid, isThread: kind === "waker", name: kind === "waker" ? `${comm} ${tid}` : "an interrupt" };
}

/** The waker's stack, if one of these stretches is a wait that fills most of the span. @param {Page} page @param {number[]} stretches @param {Span} span */
export function wakerPanes(page, stretches, [from, to]) {
  const { samples, parent, item, places, frames } = page.profile;
  const { node, time, weight } = samples;
  const wait = stretches.find((at) => Math.min(to, time[at] + weight[at]) - Math.max(from, time[at]) > (to - from) / 2);
  const waker = wait === undefined ? undefined : wakerOf(page, wait);
  if (!waker) return [];
  const stack = [];
  for (let step = node[waker.at]; parent[step] >= 0; step = parent[step])
    stack.push(...places[item[step]].map((frame) => frames[frame]).reverse());
  // An interrupt has nothing to do with the code that it came upon, and a thread's way through the kernel is always the same.
  const firstOwn = stack.findLastIndex(({ kind }) => kind === "kernel") + 1;
  const shown = firstOwn === stack.length ? stack : waker.isThread ? stack.slice(firstOwn) : stack.slice(0, firstOwn);
  const rows = shown.map(({ title, file, line }) =>
    make("tr", {}, textCell(title, "code"), textCell(file && `${baseName(file)}:${line}`, "faint")),
  );
  const [start, length] = [time[waker.at], weight[waker.at]];
  const follow = button("meanwhile", "Show what it did meanwhile", () =>
    page.update({ tids: [waker.tid], range: [start, start + length] }),
  );
  const pane = make(
    "div",
    { id: "waker", className: "pane aside", tabIndex: 0 },
    make(
      "h2",
      {},
      `After ${amount(length, "ns")}, ${waker.name} ended this wait at ${((start + length) / 1e9).toFixed(6)} s`,
    ),
    ...(waker.isThread ? [follow] : []),
    costTable([{ title: "Its stack" }, { title: "Line", width: "35%" }], rows),
  );
  return [pane];
}
