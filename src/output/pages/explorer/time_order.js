// One thread's stacks from left to right, as they followed each other.
import { make } from "../shared/dom.js";
import { aboutLabel, boxLegend } from "../shared/flame.js";
import { amount } from "../shared/words.js";
import { processesOf } from "./threads.js";
import { wakerOf, wakerPanes } from "./wakers.js";
/** @import { Box, Page, Picture, Placed, Shown, Span } from "../shared/types.js" */

/** For each pixel, the sample that is under way there, or -1. @param {Page} page @param {number[][]} byEvent @param {number} event @param {Span} span @param {number} width */
function samplesByPixel({ profile }, byEvent, event, [from, to], width) {
  const samples = byEvent[event];
  const { time, weight } = profile.samples;
  const { isTimed, countsTime } = profile.data.events[event];
  const stride = Math.ceil(samples.length / 1000);
  const gaps = samples.flatMap((at, index) =>
    index % stride === 0 && index + 1 < samples.length ? [time[samples[index + 1]] - time[at]] : [],
  );
  const usualGap = gaps.sort((one, next) => one - next)[gaps.length >> 1] ?? 0;
  const scale = width / (to - from || 1);
  const shown = new Int32Array(width).fill(-1);
  const covered = new Float64Array(width);
  samples.forEach((at, index) => {
    // A sample lasts until the next, unless the thread has evidently paused.
    const usual = countsTime ? weight[at] : usualGap;
    const gap = index + 1 < samples.length ? time[samples[index + 1]] - time[at] : Infinity;
    const start = (time[at] - from) * scale;
    const end = start + Math.max(1e-3, (isTimed || gap > 2 * usual ? usual : gap) * scale);
    for (let pixel = Math.max(0, Math.floor(start)); pixel < Math.min(end, width); pixel++) {
      const part = Math.min(end, pixel + 1) - Math.max(start, pixel);
      if (part > covered[pixel]) [shown[pixel], covered[pixel]] = [at, part];
    }
  });
  return shown;
}

/** @param {Page} page @param {import("./threads.js").Thread} thread @param {number[]} tids Those that keep it in view. @param {Span} span @returns {Picture} */
function orderPicture(page, { samples }, tids, [from, to]) {
  const { profile, query } = page;
  /** @type {Map<Box, Span>} */
  const times = new Map();
  return {
    identity: "order",
    focusRow: 0,
    layOut(width, most) {
      const { links } = query;
      /** @type {Placed[][]} */
      const rows = [];
      const timeAt = (/** @type {number} */ x) => Math.round(from + (x / width) * (to - from));
      const states = profile.data.events.findIndex(({ isOnlyDrawn }) => isOnlyDrawn);
      const stalls = states < 0 ? [] : samplesByPixel(page, samples, states, [from, to], width);
      samplesByPixel(page, samples, page.state.event, [from, to], width).forEach((sampled, x) => {
        const sample = sampled >= 0 ? sampled : (stalls[x] ?? -1);
        const node = profile.samples.node[sample];
        if (sample < 0 || links.end[node] < 0) return;
        const root = profile.rootOf[node];
        if (sampled < 0 && profile.data.roots[root].state === "running") return;
        const hasStack = sampled >= 0 || profile.parent[node] >= 0;
        const labels = [];
        for (let link = links.end[node]; hasStack && links.frame[link] >= 0; link = links.parent[link])
          labels.push(profile.boxOf[links.frame[link]]);
        let goesOn = true;
        [...profile.prefixes[root], ...labels.reverse()].forEach((label, depth) => {
          const row = (rows[depth] ??= []);
          goesOn &&=
            row.length > 0 &&
            row[row.length - 1].box.label === label &&
            row[row.length - 1].x + row[row.length - 1].width === x;
          if (!goesOn) row.push({ x, width: 0, box: { label, node, sample, weight: 0, other: 0 } });
          const placed = row[row.length - 1];
          placed.box.weight = ++placed.width;
          if (placed.box.sample !== sample) delete placed.box.sample;
          if (profile.data.roots[root].end === "stitched") placed.box.other++;
        });
      });
      for (const { box, x, width: length } of rows.flat()) times.set(box, [timeAt(x), timeAt(x + length)]);
      // What all stacks share would fill the screen.
      const fork = rows.findIndex((row) => row.some(({ box }) => box.label !== row[0].box.label));
      const trunk = Math.max(0, (fork < 0 ? rows.length : fork) - 3);
      return { rows: rows.slice(trunk, trunk + most), ticks: [] };
    },
    describe(box) {
      const [start, end] = times.get(box) ?? [0, 0];
      const when = `about ${amount(end - start, "ns")}, from ${(start / 1e9).toFixed(6)} s`;
      const waker = box.sample === undefined ? undefined : wakerOf(page, box.sample);
      const ending = waker ? [`Ended by ${waker.name}; click for its stack.`] : [];
      return [profile.labels[box.label].text, when, ...ending, ...aboutLabel(page, box.label)].join("\n");
    },
    activate: (box) => page.update({ tids, range: times.get(box), frame: profile.labels[box.label].frame }),
  };
}

/** @param {Page} page @returns {Shown} */
export function showTimeOrder(page) {
  const { state, profile, query, canvas } = page;
  /** @type {Map<number, number>} */
  const weights = new Map();
  const byRoot = new Float64Array(profile.data.roots.length);
  query.weights.byNode.forEach((weight, node) => (byRoot[profile.rootOf[node]] += weight));
  profile.data.roots.forEach(({ tid, state: doing }, root) =>
    weights.set(tid, (weights.get(tid) ?? 0) + byRoot[root] / (doing === "sleeping" ? 1e3 : 1)),
  );
  const threads = processesOf(page)
    .flatMap((process) => process.threads)
    .filter(({ tid }) => state.tids.length === 0 || state.tids.includes(tid));
  if (threads.length === 0) return { panes: [], note: "The chosen threads have no samples." };
  const thread = threads.reduce((best, next) =>
    (weights.get(next.tid) ?? 0) > (weights.get(best.tid) ?? 0) ? next : best,
  );
  /** @type {Span} */
  const span = state.range ?? [0, profile.data.recordings[state.recording].span];
  const choice = threads.length === 1 ? "" : ", the busiest; pick another above";
  const timed = query.event.isTimed ? state.event : profile.data.events.findIndex(({ isTimed }) => isTimed);
  return {
    panes: [canvas.pane, ...wakerPanes(page, thread.samples[timed] ?? [], span)],
    tools: [make("span", { className: "grows" }), boxLegend(page)],
    note: `${thread.name} ${thread.tid}${choice}. The width is ${amount(span[1] - span[0], "ns")}, and each pixel shows one sample; shared outer frames are left out. Click a box to pick its time.`,
    draw: () => canvas.show(orderPicture(page, thread, threads.length > 1 ? [thread.tid] : state.tids, span)),
  };
}
