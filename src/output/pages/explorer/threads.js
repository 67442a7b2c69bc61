// The processes and threads of a recording, with their samples.
/** @import { Page } from "../shared/types.js" */

/** @typedef {{ pid: number, tid: number, name: string, weight: number,  samples: number[][] }} Thread `samples` is by event, in time order. */
/** @typedef {{ pid: number, name: string, threads: Thread[], weight: number }} Process */

/** Such a sample has the start and the length of the wait that it has ended. @param {string} state */
export function endsWait(state) {
  return state === "waker" || state === "interrupt";
}

/** The busiest first, by the first event. @param {Page} page @returns {Process[]} */
export function processesOf({ profile, query, state }) {
  return query.remember("processes", [state.recording], () => {
    const { data, samples, rootOf, rootWeights } = profile;
    /** @type {Map<number, Map<number, Thread>>} */
    const byPid = new Map();
    const threadOf = data.roots.map(({ recording, pid, tid, comm, event, state: doing }, root) => {
      if (recording !== state.recording || endsWait(doing)) return null;
      const threads = byPid.get(pid) ?? new Map();
      const thread = threads.get(tid) ?? {
        pid,
        tid,
        name: comm,
        weight: 0,
        samples: data.events.map(() => []),
      };
      byPid.set(pid, threads.set(tid, thread));
      if (event === 0 && doing !== "sleeping") thread.weight += rootWeights[root];
      return thread.samples[event];
    });
    for (let at = 0; at < samples.node.length; at++) threadOf[rootOf[samples.node[at]]]?.push(at);
    /** @type {(one: { weight: number }, next: { weight: number }) => number} */
    const byWeight = (one, next) => next.weight - one.weight;
    const processes = [...byPid].map(([pid, byTid]) => {
      const threads = [...byTid.values()].sort(byWeight);
      for (const list of threads.flatMap((thread) => thread.samples)) {
        if (list.some((at, index) => index > 0 && samples.time[at] < samples.time[list[index - 1]])) {
          list.sort((one, next) => samples.time[one] - samples.time[next]);
        }
      }
      // A thread goes by its last name, as the first is mostly its parent's.
      for (const thread of threads) {
        const last = thread.samples
          .flatMap((list) => list.slice(-1))
          .sort((one, next) => samples.time[next] - samples.time[one]);
        if (last.length > 0) thread.name = data.roots[rootOf[samples.node[last[0]]]].comm;
      }
      const { name } = byTid.get(pid) ?? threads[0];
      return { pid, name, threads, weight: threads.reduce((sum, { weight }) => sum + weight, 0) };
    });
    return processes.sort(byWeight);
  });
}

/**
 * Spreads the weight of the threads' samples over equal buckets of time. `rowOf` gives the row for a node's, or -1.
 * @param {Page} page @param {Thread[]} threads @param {number} event
 * @param {{ from: number, step: number, count: number }} buckets @param {number} rows @param {(node: number) => number} rowOf
 */
export function histogram({ profile }, threads, event, { from, step, count }, rows, rowOf) {
  const { node, time, weight } = profile.samples;
  const { isTimed } = profile.data.events[event];
  const sums = Array.from({ length: rows }, () => new Float64Array(count));
  for (const { samples } of threads) {
    for (const at of samples[event]) {
      const row = sums[rowOf(node[at])];
      const [start, end] = [(time[at] - from) / step, (time[at] + (isTimed ? weight[at] : 0) - from) / step];
      if (!row || end < 0 || start > count) continue;
      if (!isTimed) row[Math.min(count - 1, Math.floor(start))] += weight[at];
      for (let bucket = Math.max(0, Math.floor(start)); isTimed && bucket < Math.min(end, count); bucket++) {
        row[bucket] += (Math.min(end, bucket + 1) - Math.max(start, bucket)) * step;
      }
    }
  }
  return sums;
}

/** 1, 2 or 5 times a power of ten. @param {number} least */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
