// All that follows from the state. Each step is redone only when what it depends on changes.
import { editStacks, marksFor } from "./edits.js";
import { literally, mistakeIn } from "./patterns.js";
import { mergeLinks, oneSidedWrappers, sumByLabel } from "./tree.js";
import { sumByKey, sumUp, weigh } from "./weights.js";
/** @import { Profile } from "./profile.js" */
/** @import { Edit, State, Subset, Tree } from "./types.js" */

export class Query {
  /** @type {Map<string, { inputs: unknown[], value: unknown }>} */
  #known = new Map();

  /** @param {Profile} profile @param {State} state */
  constructor(profile, state) {
    this.profile = profile;
    this.state = state;
  }

  /** @template Value @param {string} name @param {unknown[]} inputs @param {() => Value} compute */
  remember(name, inputs, compute) {
    let entry = this.#known.get(name);
    if (!entry?.inputs.every((input, index) => input === inputs[index])) {
      this.#known.set(name, (entry = { inputs, value: compute() }));
    }
    return /** @type {Value} */ (entry.value);
  }

  get event() {
    return this.profile.data.events[this.state.event];
  }

  get unit() {
    return this.state.bySamples ? "samples" : this.event.countsTime ? "ns" : "events";
  }

  /** For each frame, the label of its function. */
  get functionOf() {
    return this.state.baseline ? this.profile.nameOf : this.profile.functionOf;
  }

  get links() {
    const hidesScheduler = this.event.isTimed && !this.state.showsScheduler;
    /** @type {Edit[]} */
    const edits = hidesScheduler ? [...this.state.edits, ["hide-scheduler", ""]] : this.state.edits;
    const chargesAskers = hidesScheduler && this.state.tab === "functions";
    return this.remember("links", [JSON.stringify(edits), chargesAskers], () =>
      editStacks(this.profile, edits, chargesAskers),
    );
  }

  /** @param {string} name @param {Subset} subset */
  #weigh(name, { recording, tids, range }) {
    const { event, bySamples } = this.state;
    return this.remember(name, [recording, `${tids}`, `${range}`, event, bySamples], () =>
      weigh(this.profile, { recording, tids, range }, event, bySamples),
    );
  }

  get weights() {
    return this.#weigh("weights", this.state);
  }

  /** The weight that the transforms leave. */
  get kept() {
    const [{ byNode }, { end }] = [this.weights, this.links];
    let sum = 0;
    for (let node = 0; node < end.length; node++) if (end[node] >= 0) sum += byNode[node];
    return sum;
  }

  /** The baseline's weights in a comparison, and else those in stitched stacks. */
  get otherWeights() {
    const { weights, profile, state } = this;
    const baseline = state.baseline && this.#weigh("baseline", state.baseline);
    return this.remember("other", [weights, baseline, state.normalizes], () => {
      const scale = baseline && state.normalizes ? weights.whole / (baseline.whole || 1) : 1;
      if (baseline) return { byNode: baseline.byNode.map((weight) => weight * scale), whole: baseline.whole * scale };
      const isStitched = profile.data.roots.map(({ end }) => end === "stitched");
      const kept = isStitched.includes(true) ? weights.byNode : new Float64Array();
      return {
        byNode: kept.map((weight, node) => (isStitched[profile.rootOf[node]] ? weight : 0)),
        whole: weights.whole,
      };
    });
  }

  /** @param {string} name @param {Tree} tree */
  #withCosts(name, tree) {
    const { links, weights, otherWeights } = this;
    return this.remember(name, [tree, weights, otherWeights], () => ({
      ...tree,
      tree,
      costs: sumUp(weights.byNode, links, tree),
      other: sumUp(otherWeights.byNode, links, tree),
    }));
  }

  /** The stacks by function, without threads. */
  get calls() {
    const { links, functionOf } = this;
    return this.#withCosts(
      "calls",
      this.remember("callTree", [links, functionOf], () => mergeLinks(links, functionOf, () => [], 0)),
    );
  }

  /** By label: the costs of the selection and of the baseline. */
  get functions() {
    const { calls } = this;
    return this.remember("functions", [calls], () =>
      [calls.costs, calls.other].map((costs) => sumByLabel(calls, costs, this.profile.labels.length)),
    );
  }

  get wrappers() {
    if (!this.state.baseline) return [];
    const { calls } = this;
    return this.remember("wrappers", [calls], () =>
      oneSidedWrappers(calls, [calls.costs, calls.other], this.profile.labels.length),
    );
  }

  /** The stacks as a flame graph has them. Threads would keep the sides of a comparison apart. */
  get boxes() {
    const { links, profile, state } = this;
    const hidden = state.showsOuter ? [] : this.wrappers;
    const tree = this.remember("boxTree", [links, !state.baseline, `${hidden}`], () => {
      if (state.baseline)
        return mergeLinks(
          links,
          profile.nameOf.map((label) => (hidden.includes(label) ? -1 : label)),
          () => [],
          0,
        );
      return mergeLinks(
        links,
        profile.boxOf,
        (node) => profile.prefixes[profile.item[node]],
        profile.prefixes.flat().length,
      );
    });
    return this.#withCosts("boxes", tree);
  }

  get linkCosts() {
    const { links, weights } = this;
    return this.remember("linkCosts", [links, weights], () => sumUp(weights.byNode, links));
  }

  get searchMistake() {
    return this.state.isRegex && this.state.search ? mistakeIn(this.state.search) : "";
  }

  /** For each frame, whether --focus would match it; null without a search. */
  get matchedFrames() {
    const { search, isRegex } = this.state;
    return this.remember("matchedFrames", [search, isRegex], () =>
      search && !this.searchMistake ? marksFor(this.profile, ["focus", isRegex ? search : literally(search)]) : null,
    );
  }

  /** The same by label. */
  get matches() {
    const { matchedFrames, profile } = this;
    return this.remember("matches", [matchedFrames], () => {
      if (!matchedFrames) return null;
      const matches = new Uint8Array(profile.labels.length);
      for (const labels of [profile.boxOf, profile.functionOf, profile.nameOf])
        labels.forEach((label, frame) => (matches[label] ||= Number(matchedFrames[frame] > 0)));
      return matches;
    });
  }

  get matchedWeight() {
    const { links, linkCosts, matchedFrames } = this;
    return (
      sumByKey(links, linkCosts, (link) => (matchedFrames?.[links.frame[link]] ? 0 : undefined)).get(0)?.total ?? 0
    );
  }

  /** The outermost boxes that match, the widest first; and which nodes have a match at or above, and at or below them. */
  get found() {
    const { matches } = this;
    if (!matches) return null;
    const { boxes } = this;
    return this.remember("found", [matches, boxes], () => {
      const { count, parent, label, costs, other } = boxes;
      const [above, below] = [new Uint8Array(count), new Uint8Array(count)];
      const nodes = [];
      for (let node = 1; node < count; node++) {
        below[node] = Number(matches[label[node]] && costs.total[node] + other.total[node] > 0);
        above[node] = above[parent[node]] | below[node];
        if (below[node] && !above[parent[node]]) nodes.push(node);
      }
      for (let node = count - 1; node > 0; node--) below[parent[node]] |= below[node];
      return { nodes: nodes.sort((one, next) => costs.total[next] - costs.total[one]), above, below };
    });
  }
}
