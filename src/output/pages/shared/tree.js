// Stacks merged by what they are called.
/** @import { Costs, Links, Tree } from "./types.js" */

/**
 * A frame whose label is negative is left out. `prefixOf` gives the labels above a root's stacks.
 * @param {Links} links @param {Int32Array} labelOf @param {(node: number) => number[]} prefixOf @param {number} prefixes
 * @returns {Tree}
 */
export function mergeLinks(links, labelOf, prefixOf, prefixes) {
  const room = links.count + prefixes + 1;
  const [parent, label, firstChild, nextSibling] = Array.from({ length: 4 }, () => new Int32Array(room));
  const ofLink = new Int32Array(links.count);
  // A Map takes several times as long, and has too little room.
  const bits = Math.ceil(Math.log2(room + 1));
  const slots = new Int32Array(2 ** bits);
  let count = 1;
  /** @type {(above: number, name: number) => number} */
  const child = (above, name) => {
    if (label[firstChild[above]] === name) return firstChild[above];
    let slot = Math.imul(Math.imul(above, 0x85ebca6b) ^ name, 0x9e3779b1) >>> (32 - bits);
    for (; slots[slot] > 0; slot = (slot + 1) & (slots.length - 1)) {
      if (parent[slots[slot]] === above && label[slots[slot]] === name) return slots[slot];
    }
    parent[count] = above;
    label[count] = name;
    nextSibling[count] = firstChild[above];
    return (firstChild[above] = slots[slot] = count++);
  };
  parent[0] = -1;
  for (let link = 0; link < links.count; link++) {
    const frame = links.frame[link];
    if (frame < 0) ofLink[link] = prefixOf(links.node[link]).reduce(child, 0);
    else
      ofLink[link] =
        labelOf[frame] < 0 ? ofLink[links.parent[link]] : child(ofLink[links.parent[link]], labelOf[frame]);
  }
  const used = (/** @type {Int32Array} */ column) => column.slice(0, count);
  return {
    count,
    parent: used(parent),
    label: used(label),
    firstChild: used(firstChild),
    nextSibling: used(nextSibling),
    ofLink,
  };
}

/** For each of `labels` labels. A stack counts once for each. @param {Tree} tree @param {Costs} costs @param {number} labels @returns {Costs} */
export function sumByLabel({ parent, label, firstChild, nextSibling }, costs, labels) {
  const [self, total, open] = [new Float64Array(labels), new Float64Array(labels), new Int32Array(labels)];
  for (let node = firstChild[0]; node > 0; ) {
    if (open[label[node]]++ === 0) total[label[node]] += costs.total[node];
    self[label[node]] += costs.self[node];
    let next = costs.total[node] > 0 ? firstChild[node] : 0;
    for (; next === 0 && node > 0; node = parent[node]) {
      open[label[node]]--;
      next = nextSibling[node];
    }
    node = next;
  }
  return { self, total };
}

/**
 * The labels that hold much of one side of a comparison and little of the other, and mostly lead to code that both run.
 * They would keep all below them apart.
 * @param {Tree} tree @param {Costs[]} sides @param {number} labels
 */
export function oneSidedWrappers(tree, sides, labels) {
  const shares = sides.map((side) => sumByLabel(tree, side, labels).total.map((total) => total / (side.total[0] || 1)));
  const isShared = (/** @type {number} */ label) =>
    4 * Math.min(shares[0][label], shares[1][label]) > Math.max(shares[0][label], shares[1][label]);
  return sides.flatMap(({ total }, side) => {
    const reaching = new Float64Array(tree.count);
    for (let node = tree.count - 1; node > 0; node--) {
      reaching[tree.parent[node]] += isShared(tree.label[node]) ? total[node] : reaching[node];
    }
    const passed = sumByLabel(tree, { self: reaching, total: reaching }, labels).total;
    return [...passed.keys()].filter((label) => {
      const share = shares[side][label];
      return share >= 0.2 && shares[1 - side][label] < share / 10 && passed[label] >= (share * total[0]) / 2;
    });
  });
}
