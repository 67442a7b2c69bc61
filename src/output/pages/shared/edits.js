// The transforms. They must give what query/stack_editor.cpp does; tests compare the two.
import { compilePattern } from "./patterns.js";
/** @import { Profile } from "./profile.js" */
/** @import { Edit, Links } from "./types.js" */

/** As in FrameMatcher. */
const MARK = { ignore: 1, hide: 2, showFrom: 4, plumbing: 8, ownSource: 16, ownBinary: 32, system: 128, focus: 256 };

/** @param {string} path */
function normalPath(path) {
  /** @type {string[]} */
  const parts = [];
  for (const part of path.replace(/(.)\/+$/, "$1").split(/\/+/)) {
    if (part === ".." && parts.at(-1) && parts.at(-1) !== "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  return `${parts.join("/")}/`;
}

/** Packages and a JIT's files that lie in the folder are not the user's. @param {string} path @param {string} folder */
function isOwnPath(path, folder) {
  const installed = /\/((site|dist)-packages|node_modules)\/|\/(jit-\d+\.dump|perf-\d+\.map)\/$/;
  return normalPath(path).startsWith(folder) && !installed.test(normalPath(path).slice(folder.length - 1));
}

/** For each frame. @param {Profile} profile @param {Edit} edit @returns {ArrayLike<number>} */
export function marksFor(profile, [option, value]) {
  const rule = profile.data.rules.findIndex((one) => one.option === option);
  if (rule >= 0) return profile.columns[`rule${rule}`];
  if (option === "fold-recursion") return [];
  const expression = option === "mine" ? null : compilePattern(value);
  // What a title adds to a name must not match by chance.
  const whole = expression && new RegExp(`^(?:${expression.source})$`, expression.flags);
  /** @type {Map<string, boolean>} */
  const known = new Map([["", false]]);
  const matches = (/** @type {string} */ text) => {
    if (!known.has(text)) known.set(text, expression?.test(text) ?? isOwnPath(text, normalPath(value)));
    return known.get(text);
  };
  const mark = { focus: MARK.focus, ignore: MARK.ignore, hide: MARK.hide, "show-from": MARK.showFrom }[option] ?? 0;
  return profile.frames.map(({ name, title, file, binary }) => {
    if (option === "hide-binary") return matches(binary) ? MARK.plumbing : 0;
    if (option !== "mine")
      return matches(name) || (title !== name && whole?.test(title)) || matches(file) || matches(binary) ? mark : 0;
    // A JIT puts the source into the name.
    const isOwn = matches(file) || matches(/\/[^:]*/.exec(name)?.[0] ?? "");
    return (isOwn ? MARK.ownSource : 0) | (matches(binary) ? MARK.ownBinary : 0);
  });
}

/** Whether each node's stack has a frame for every pattern to focus on. @param {Profile} profile @param {Edit[]} edits */
function inFocus(profile, edits) {
  const { parent, item, places } = profile;
  const isIn = new Uint8Array(item.length).fill(1);
  for (const edit of edits.filter(([option]) => option === "focus")) {
    const marks = marksFor(profile, edit);
    const matches = places.map((frames) => frames.some((frame) => marks[frame] & MARK.focus));
    const has = new Uint8Array(item.length);
    for (let node = 0; node < item.length; node++) {
      isIn[node] &= has[node] = parent[node] >= 0 && (has[parent[node]] || matches[item[node]]) ? 1 : 0;
    }
  }
  return isIn;
}

/** What becomes of a place in any stack. @param {number[]} frames @param {Int32Array} marks */
function treat(frames, marks) {
  const shown = frames.filter((frame) => !(marks[frame] & MARK.hide));
  const first = shown.findIndex((frame) => marks[frame] & MARK.showFrom);
  const unhidden = shown.slice(Math.max(first, 0));
  return {
    marks: frames.reduce((all, frame) => all | (marks[frame] & ~MARK.showFrom), first < 0 ? 0 : MARK.showFrom),
    unhidden,
    kept: unhidden.filter((frame) => !(marks[frame] & MARK.plumbing)),
  };
}

/**
 * If `frame` ends a second round of some cycle of functions, this is the link before its like in the first round.
 * @param {Profile} profile @param {Links} links @param {number} last @param {number} frame
 */
function beforeRepeat({ functionOf, frames }, links, last, frame) {
  const LONGEST_CYCLE = 64;
  /** @type {(one: number, other: number) => boolean} */
  const areSame = (one, other) => functionOf[one] === functionOf[other] && !frames[one].name.startsWith("[unknown]");
  for (let length = 1, earlier = last; links.frame[earlier] >= 0 && length <= LONGEST_CYCLE; length++) {
    if (areSame(links.frame[earlier], frame)) {
      let [first, second] = [links.parent[earlier], last];
      while (second !== earlier && links.frame[first] >= 0 && areSame(links.frame[first], links.frame[second])) {
        [first, second] = [links.parent[first], links.parent[second]];
      }
      if (second === earlier) return links.parent[earlier];
    }
    earlier = links.parent[earlier];
  }
  return last;
}

/**
 * With `chargesAskers`, a wait ends at its innermost frame outside the kernel and the standard libraries.
 * @param {Profile} profile @param {Edit[]} edits @param {boolean} chargesAskers @returns {Links}
 */
export function editStacks(profile, edits, chargesAskers) {
  const { parent, item, rootOf, frames, data } = profile;
  const marks = new Int32Array(frames.length);
  for (const ofEdit of edits.map((edit) => marksFor(profile, edit))) {
    for (let frame = 0; frame < ofEdit.length; frame++) marks[frame] |= ofEdit[frame];
  }
  const has = (/** @type {string} */ wanted) => edits.some(([option]) => option === wanted);
  const [folds, needed] = [has("fold-recursion"), has("show-from") ? MARK.showFrom : 0];
  const treatments = profile.places.map((place) => treat(place, marks));
  const isIn = inFocus(profile, edits);
  const waits = data.roots.map(({ state }) => chargesAskers && ["runnable", "sleeping", "disk"].includes(state));

  let room = 0;
  for (let node = 0; node < item.length; node++) {
    room += parent[node] < 0 ? 2 : profile.places[item[node]].length;
  }
  const column = () => new Int32Array(room);
  const perNode = () => new Int32Array(item.length);
  const links = { count: 0, parent: column(), frame: column(), node: column(), end: perNode() };
  /** @type {(above: number, frame: number, node: number) => number} */
  const add = (above, frame, node) => {
    links.parent[links.count] = above;
    links.frame[links.count] = frame;
    links.node[links.count] = node;
    return links.count++;
  };
  // Link 0 is a root, so it can stand for none.
  const [last, own, ownBinary, asking, seen, fallback] = Array.from({ length: 6 }, perNode);
  for (let node = 0; node < item.length; node++) {
    const above = parent[node];
    let end = -1;
    if (above < 0) {
      last[node] = add(-1, -1, node);
      if (!data.roots[item[node]].isDropped) end = add(last[node], data.roots[item[node]].noStack, node);
    } else {
      const treatment = treatments[item[node]];
      let link = last[above];
      own[node] = own[above];
      ownBinary[node] = ownBinary[above];
      asking[node] = asking[above];
      fallback[node] = fallback[above];
      seen[node] = seen[above] | treatment.marks;
      if ((seen[node] & (needed | MARK.ignore)) === needed && treatment.unhidden.length > 0) {
        const binary = profile.columns.binary[treatment.unhidden[0]];
        for (const frame of treatment.kept) {
          link = add(folds ? beforeRepeat(profile, links, link, frame) : link, frame, node);
          if (marks[frame] & MARK.ownSource) [own[node], ownBinary[node]] = [link, binary];
          if (!(marks[frame] & MARK.system)) asking[node] = link;
        }
        // Libraries are linked into a program that lies beside its source, so there the source decides.
        if (treatment.kept.length > 0 && treatment.marks & MARK.ownBinary && ownBinary[node] !== binary)
          own[node] = link;
        // A stack of nothing but plumbing still costs its time.
        fallback[node] = link;
        if (links.frame[link] < 0)
          for (const frame of treatment.unhidden) fallback[node] = add(fallback[node], frame, node);
      }
      last[node] = link;
      end = own[node] || (waits[rootOf[node]] && asking[node]) || fallback[node] || -1;
    }
    links.end[node] = isIn[node] && (seen[node] & (needed | MARK.ignore)) === needed ? end : -1;
  }
  return links;
}
