// The bars around a view: choices, chips, tabs, the search, and the selected function.
import { button, byId, chooser, copyText, make, toggle } from "./dom.js";
import { openHelp, openMenu, openTransforms } from "./menu.js";
import { amount, baseName, growth, percentage } from "./words.js";
/** @import { Page, State, Subset } from "./types.js" */

/** @param {Page} page */
function showChoices(page) {
  const { state, query } = page;
  const { events, recordings, exploration } = page.profile.data;
  const choices = [
    exploration &&
      recordings.length > 1 &&
      chooser(
        "recording",
        "Recording",
        recordings.map(({ name }) => name),
        state.recording,
        (recording) => page.update({ recording, tids: [], range: null, window: null }),
      ),
    exploration &&
      chooser(
        "event",
        "Event",
        events.filter(({ isOnlyDrawn }) => !isOnlyDrawn).map(({ name }) => name),
        state.event,
        (event) => page.update({ event, zoom: [], bySamples: state.bySamples && !events[event].isTimed }),
      ),
    exploration &&
      !query.event.isTimed &&
      chooser(
        "weight",
        "Weight",
        [query.event.countsTime ? "time" : "events", "samples"],
        Number(state.bySamples),
        (index) => page.update({ bySamples: index === 1 }),
      ),
    button("help", "Help", () => openHelp(page), { title: "?" }),
  ];
  byId("choices").replaceChildren(...choices.filter((choice) => choice instanceof Node));
  /** @type {HTMLElement} */ (document.querySelector("h1")).style.marginRight = `${byId("choices").offsetWidth + 8}px`;
}

/** @param {Page} page @param {Subset} subset */
function subsetWords({ profile }, { tids, range }) {
  const thread = tids.length === 1 ? profile.rootAt(tids[0], range?.[1] ?? Infinity) : undefined;
  return {
    tids: tids.length > 1 ? `${tids.length} threads` : thread ? `${thread.comm} ${thread.tid}` : "",
    range: range ? `${+(range[0] / 1e9).toFixed(6)} to ${+(range[1] / 1e9).toFixed(6)} s` : "",
  };
}

/** @param {Page} page */
function showChips(page) {
  const { state, query, profile } = page;
  const { exploration, recordings } = profile.data;
  const { baseline, recording, tids, range } = state;
  /** @type {(id: string, text: string, without: Partial<State>) => HTMLElement | string} */
  const chip = (id, text, without) =>
    text &&
    button(id, `× ${text}`, () => page.update(without), { className: "chip one-line", title: `Remove: ${text}` });
  const { whole } = query.weights;
  const { kept } = query;
  const earlier = baseline ? query.calls.other.total[0] : 0;
  const sized = (/** @type {number} */ value) =>
    state.normalizes ? percentage(value, whole) : amount(value, query.unit);
  const shown = baseline ? `${sized(earlier)} → ${sized(kept)} (${growth(earlier, kept)})` : amount(whole, query.unit);
  const keeps = !baseline && whole - kept > whole * 1e-9 ? `; the transforms keep ${percentage(kept, whole)}` : "";
  const thinned =
    profile.samples.count.length > 0 ? "; neighbouring samples were merged, so numbers are approximate" : "";
  const summary = make("b", { id: "whole" }, shown + keeps + thinned);
  summary.dataset.value = `${whole}`;
  const words = subsetWords(page, state);
  const baselineWords = baseline && [
    baseName(recordings[baseline.recording].name),
    ...Object.values(subsetWords(page, baseline)),
  ];
  const chips = [
    summary,
    profile.data.isDamaged && button("damage", "⚠ The recording has gaps", () => page.update({ tab: "findings" })),
    chip("range", words.range, { range: null }),
    chip("threads", words.tids, { tids: [] }),
    ...(exploration?.removals ?? []).map(({ option, value }) =>
      make(
        "span",
        { className: "one-line faint", title: "What this has removed is not in the page" },
        `${option} ${value}`,
      ),
    ),
    ...state.edits.map((edit, index) =>
      chip(`edit${index}`, `--${edit.join(" ")}`, { edits: state.edits.filter((other) => other !== edit), zoom: [] }),
    ),
    button("transform", "Transform…", () => openTransforms(page)),
    exploration &&
      query.event.isTimed &&
      toggle("scheduler", "Whole waits", state.showsScheduler, (showsScheduler) =>
        page.update({ showsScheduler, zoom: [] }),
      ),
    exploration &&
      (baselineWords
        ? chip("baseline", `before: ${baselineWords.filter(Boolean).join(", ")}`, { baseline: null, zoom: [] })
        : button("baseline", "Use as baseline", () => page.update({ baseline: { recording, tids, range }, zoom: [] }), {
            title: "Compare with this: choose another range, thread or recording next",
          })),
    baseline && toggle("normalize", "Compare shares", state.normalizes, (normalizes) => page.update({ normalizes })),
  ];
  byId("chips").replaceChildren(...chips.filter((one) => one instanceof Node));
  return kept + (baseline ? query.otherWeights.whole : 0) > 0;
}

/** Zooms to the next or the last box that matches. @param {Page} page @param {number} step */
export function stepToMatch(page, step) {
  const { found, boxes } = page.query;
  if (!found?.nodes.length) return;
  const pathOf = (/** @type {number} */ node) => {
    const path = [];
    for (; node > 0; node = boxes.parent[node]) path.push(boxes.label[node]);
    return path.reverse();
  };
  const here = matchInView(page);
  const zoom = pathOf(found.nodes.at((here < 0 && step < 0 ? -1 : here + step) % found.nodes.length) ?? 0);
  page.update({ tab: "flame", zoom, frame: page.profile.labels[zoom[zoom.length - 1]].frame });
}

/** Which of the matches fills the width, or -1. @param {Page} page */
function matchInView({ query, state }) {
  const { firstChild, nextSibling, label } = query.boxes;
  let node = 0;
  for (const wanted of state.tab === "flame" && state.zoomedTab === "flame" ? state.zoom : []) {
    for (node = firstChild[node]; node > 0 && label[node] !== wanted; ) node = nextSibling[node];
  }
  return query.found?.nodes.indexOf(node) ?? -1;
}

/** @param {Page} page */
function showSearch(page) {
  const { state, query } = page;
  const { found, searchMistake } = query;
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  if (search.value !== state.search) search.value = state.search;
  byId("regex").ariaPressed = `${state.isRegex}`;
  const matched = byId("matched");
  matched.className = searchMistake ? "mistake" : "";
  matched.replaceChildren(
    searchMistake ? `Not a pattern: ${searchMistake}` : found?.nodes.length === 0 ? "No match" : "",
  );
  if (!found?.nodes.length) return;
  const weight = query.matchedWeight;
  const here = matchInView(page);
  const places = `${here < 0 ? "" : `${here + 1} of `}${amount(found.nodes.length, "places")}`;
  matched.append(
    `${percentage(weight, query.weights.whole)} of ${amount(query.weights.whole, query.unit)}, in ${places} `,
    button("previous", "‹", () => stepToMatch(page, -1), { ariaLabel: "Previous match", title: "Shift+Enter" }),
    button("next", "›", () => stepToMatch(page, 1), { ariaLabel: "Next match", title: "Enter" }),
  );
}

/** @param {Page} page */
function showFooter(page) {
  const { frame } = page.state;
  const selected = page.profile.frames[frame];
  const hint = `${page.views.source ? "Drag across the timeline to pick a time. " : ""}Click a function to select it; right-click for its menu.`;
  byId("footer").replaceChildren(
    make("span", { className: `grows one-line ${selected ? "code" : "faint"}` }, selected?.title ?? hint),
    button("copy", "Copy name", () => copyText(selected.title), { disabled: !selected }),
    button("actions", "Menu…", () => openMenu(page, frame), { disabled: !selected }),
  );
}

/** Returns whether any sample is left to show. @param {Page} page */
export function showBars(page) {
  const { exploration, warnings } = page.profile.data;
  const findings = warnings.length + (exploration?.findings.length ?? 0);
  byId("tabs").replaceChildren(
    ...Object.entries(page.views).map(([tab, { title }]) =>
      toggle(tab, tab === "findings" && findings > 0 ? `${title} (${findings})` : title, tab === page.state.tab, () =>
        page.update({ tab }),
      ),
    ),
  );
  showChoices(page);
  showSearch(page);
  showFooter(page);
  return showChips(page);
}
