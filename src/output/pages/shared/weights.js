// What the chosen samples weigh.
/** @import { Profile } from "./profile.js" */
/** @import { Costs, Links, Subset, Tree, Weights } from "./types.js" */

/** @param {Profile} profile @param {Subset} subset @param {number} event @param {boolean} bySamples @returns {Weights} */
export function weigh({ data, samples, rootOf }, { recording, tids, range }, event, bySamples) {
  const threads = new Set(tids);
  const counts = data.roots.map(
    (root) => root.event === event && root.recording === recording && (threads.size === 0 || threads.has(root.tid)),
  );
  const [from, to] = range ?? [0, 0];
  const { isTimed } = data.events[event];
  const { node, time, weight, count } = samples;
  const countsSamples = bySamples && time.length > 0;
  const byNode = new Float64Array(rootOf.length);
  for (let at = 0; at < node.length; at++) {
    let amount = weight[at];
    if (range && isTimed) amount = Math.min(time[at] + amount, to) - Math.max(time[at], from);
    if (range && (isTimed ? amount <= 0 : time[at] < from || time[at] > to)) continue;
    byNode[node[at]] += countsSamples ? (count.length > 0 ? count[at] : 1) : amount;
  }
  const scale = data.sides[recording] ?? 1;
  let whole = data.roots.reduce((sum, { leftOut }, root) => sum + (counts[root] ? leftOut * scale : 0), 0);
  for (let at = 0; at < byNode.length; at++) whole += byNode[at] *= counts[rootOf[at]] ? scale : 0;
  return { byNode, whole };
}

/** For each node of `tree`, or else for each link. @param {Float64Array} byNode @param {Links} links @param {Tree} [tree] @returns {Costs} */
export function sumUp(byNode, links, tree) {
  const { count, parent } = tree ?? links;
  const self = new Float64Array(count);
  for (let node = 0; node < byNode.length; node++) {
    const end = links.end[node];
    if (end >= 0 && byNode[node] > 0) self[tree ? tree.ofLink[end] : end] += byNode[node];
  }
  const total = self.slice();
  for (let node = count - 1; node > 0; node--)
    if (total[node] > 0 && parent[node] >= 0) total[parent[node]] += total[node];
  return { self, total };
}

/**
 * Self and Total by key, among the nodes that have one. A stack counts once for a key, however often that recurs.
 * @template Key
 * @param {Links | Tree} nodes @param {Costs} costs @param {(node: number) => Key | undefined} keyOf
 */
export function sumByKey({ count, parent }, costs, keyOf) {
  /** @type {Map<Key, { self: number, total: number }>} */
  const sums = new Map();
  /** @type {{ sum: object, above: number }[]} */
  const keyed = [{ sum: {}, above: 0 }];
  const nearest = new Int32Array(count);
  for (let node = 0; node < count; node++) {
    if (costs.total[node] === 0) continue;
    let above = (nearest[node] = parent[node] < 0 ? 0 : nearest[parent[node]]);
    const key = keyOf(node);
    if (key === undefined) continue;
    const sum = sums.get(key) ?? { self: 0, total: 0 };
    if (sum.total === 0) sums.set(key, sum);
    sum.self += costs.self[node];
    while (above > 0 && keyed[above].sum !== sum) above = keyed[above].above;
    if (above > 0) continue;
    sum.total += costs.total[node];
    nearest[node] = keyed.push({ sum, above: nearest[node] }) - 1;
  }
  return sums;
}
