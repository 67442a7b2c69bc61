// Unpacks what page_tables.cpp has packed.
/** @import { Code, Data, Label } from "./types.js" */

/** @param {[number, string]} column */
async function unpack([count, packed]) {
  const text = atob(packed);
  const zipped = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) zipped[at] = text.charCodeAt(at);
  const stream = new Blob([zipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const numbers = new Float64Array(count);
  for (let index = 0, at = 0; index < count; index++) {
    let value = 0;
    for (let scale = 1, byte = 128; byte >= 128; scale *= 128) value += ((byte = bytes[at++]) & 127) * scale;
    numbers[index] = value;
  }
  return numbers;
}

/** @param {Float64Array} steps */
function addUp(steps) {
  for (let index = 0, value = 0; index < steps.length; index++) {
    const step = steps[index];
    steps[index] = value += step & 1 ? -(step + 1) / 2 : step / 2;
  }
  return steps;
}

/**
 * The private file beside the page, if it is there and is this page's.
 * @param {{ name: string, checksum: number }} file @returns {Promise<Code | undefined>}
 */
function loadCode({ name, checksum }) {
  return new Promise((resolve) => {
    const takeCode = (/** @type {number} */ own, /** @type {Code} */ code) => own === checksum && resolve(code);
    const script = Object.assign(document.createElement("script"), { src: encodeURIComponent(name) });
    Object.assign(window, { takeCode });
    script.onload = script.onerror = () => resolve(undefined);
    document.head.append(script);
  });
}

/** @param {Data} data */
export async function loadProfile(data) {
  const { exploration } = data;
  if (exploration?.codeFile) exploration.code = await loadCode(exploration.codeFile);
  if (exploration?.code) exploration.removals = exploration.code.removals;
  const entries = Object.entries({ ...data.columns, ...exploration?.code?.columns }).map(async ([name, column]) => [
    name,
    await unpack(column),
  ]);
  return new Profile(data, Object.fromEntries(await Promise.all(entries)));
}

/**
 * A frame is a function at one line. A place is the frames at one address, and a node is a place with all its callers.
 */
export class Profile {
  /** @type {Label[]} */
  labels = [];
  /** @type {Map<string, number>} */
  #labelNumbers = new Map();

  /** @param {Data} data @param {Record<string, Float64Array>} columns */
  constructor(data, columns) {
    const none = new Float64Array();
    this.data = data;
    this.columns = columns;
    this.frames = Array.from(columns.title, (title, index) => ({
      title: data.texts[title],
      name: data.texts[columns.name[index]],
      binary: data.texts[columns.binary[index]],
      file: data.texts[columns.file[index]],
      line: columns.line[index],
      kind: data.texts[columns.kind[index]],
      detail: data.texts[columns.detail[index]],
    }));
    let used = 0;
    /** From the outermost frame. */
    this.places = Array.from(columns.placeLength, (length) => [...columns.placeFrame.subarray(used, (used += length))]);
    /** -1 for a root, whose item is one of `data.roots`. Other items are places. */
    this.parent = new Int32Array(addUp(columns.parent).map((parent) => parent - 1));
    this.item = new Int32Array(columns.item);
    this.rootOf = new Int32Array(this.item.length);
    for (let node = 0; node < this.item.length; node++) {
      this.rootOf[node] = this.parent[node] < 0 ? this.item[node] : this.rootOf[this.parent[node]];
    }
    this.samples = {
      node: new Int32Array(data.exploration ? columns.stack : addUp(columns.stack)),
      weight: columns.weight,
      time: addUp(columns.time ?? none),
      /** Empty unless samples were merged. */
      count: columns.count ?? none,
    };
    this.rootWeights = new Float64Array(data.roots.length);
    for (let at = 0; at < this.samples.node.length; at++) {
      this.rootWeights[this.rootOf[this.samples.node[at]]] += this.samples.weight[at];
    }
    addUp(columns.instructionOffset ?? none);

    this.labelFor("", { text: "all", kind: "thread", detail: "", frame: -1 });
    /** For each frame: the label of its box, of its function, and of its function in any binary. */
    this.boxOf = this.#labelFrames((index) => [columns.kind[index], columns.detail[index]]);
    this.functionOf = this.#labelFrames((index) => ["function", columns.function[index]]);
    this.nameOf = this.#labelFrames(() => []);
    this.prefixes = this.#labelRoots();
  }

  /** That of a thread's last sample up to a time, or else of its first. @param {number} tid @param {number} until */
  rootAt(tid, until) {
    const { node, time } = this.samples;
    let best = -1;
    const claim = (/** @type {number} */ at) => (time[at] <= until ? time[at] : -time[at]);
    for (let at = 0; at < node.length; at++) {
      if (this.data.roots[this.rootOf[node[at]]].tid === tid && (best < 0 || claim(at) >= claim(best))) best = at;
    }
    return best < 0 ? undefined : this.data.roots[this.rootOf[node[best]]];
  }

  /** @param {string} key @param {Label} label */
  labelFor(key, label) {
    const number = this.#labelNumbers.get(key) ?? this.labels.push(label) - 1;
    this.#labelNumbers.set(key, number);
    return number;
  }

  /** @param {(index: number) => unknown[]} distinctions */
  #labelFrames(distinctions) {
    return Int32Array.from(this.frames, ({ title, kind, detail }, frame) => {
      const key = `${this.columns.title[frame]} ${distinctions(frame)}`;
      return this.#labelNumbers.get(key) ?? this.labelFor(key, { text: title, kind, detail, frame });
    });
  }

  /** The boxes above the stacks of each root. */
  #labelRoots() {
    const MOST_THREADS = 200;
    const { roots, texts } = this.data;
    const byRoot = this.rootWeights;
    /** @type {Map<string, number>[]} */
    const byName = [...this.data.events, null].map(() => new Map());
    roots.forEach(({ event, comm }, root) => byName[event].set(comm, (byName[event].get(comm) ?? 0) + byRoot[root]));
    const wholes = byName.map((weights) => [...weights.values()].reduce((sum, weight) => sum + weight, 0));
    /** @type {(text: string, kind: string, detail: string, cause?: string) => number} */
    const label = (text, kind, detail, cause) =>
      this.labelFor(`${kind}:${text}`, { text, kind, detail, frame: -1, cause });
    return roots.map(({ event, comm, state, end, why, isCut }) => {
      const isMinor =
        byName[event].size > MOST_THREADS && (byName[event].get(comm) ?? 0) <= wholes[event] / MOST_THREADS;
      return [
        ...(isCut ? [label("[cut stacks]", "cut stack", "the outer frames of these stacks are unknown")] : []),
        ...(isCut ? [label(`[${end}]`, "cut stack", texts[why], end)] : []),
        isMinor
          ? label("[other threads]", "thread", "each too narrow to draw")
          : label(comm || "[no name]", "thread", ""),
        ...(state ? [label(`[${state}]`, state !== "unknown" && state in this.data.colors ? state : "gap", "")] : []),
      ];
    });
  }
}
