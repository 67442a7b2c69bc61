// The command that gives what the page shows.
import { button, byId, copyText, make } from "../shared/dom.js";
import { sourceSubject } from "./source.js";
/** @import { Page, Subset } from "../shared/types.js" */

const INFERENCES = ["stitch", "tail-calls", "split-unknown", "merge-clones"];

/** @param {string} word */
function quoted(word) {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** @param {string} option @param {string} value */
function optionWords(option, value) {
  return value.startsWith("-") ? [`${option}=${value}`] : value ? [option, value] : [option];
}

/** @param {Page} page @param {Subset} subset */
function subsetOptions({ profile, state, query }, { recording, tids, range }) {
  const { recordings, events, exploration } = profile.data;
  const seconds = (/** @type {number} */ time) =>
    `${BigInt(recordings[recording].start) + BigInt(time)}`.padStart(10, "0").replace(/\d{9}$/, ".$&");
  const replaced = [
    "--event",
    "--wall",
    "--off-cpu",
    "--show-scheduler",
    range && "--time",
    tids.length > 0 && "--tid",
  ];
  const { name, isTimed } = query.event;
  return [
    ...(exploration?.options ?? []).flatMap(({ option, value }) =>
      replaced.includes(option) ? [] : optionWords(option, value),
    ),
    ...(isTimed
      ? [`--${name}`]
      : events.filter(({ isOnlyDrawn }) => !isOnlyDrawn).length > 1 ||
          exploration?.options.some(({ option }) => option === "--event")
        ? ["--event", name]
        : []),
    ...(isTimed && state.showsScheduler ? ["--show-scheduler"] : []),
    ...INFERENCES.filter((name) => !exploration?.options.some(({ option }) => option.endsWith(name))).map(
      (name) => `--${name}`,
    ),
    ...(tids.length > 0 ? optionWords("--tid", `${tids}`) : []),
    ...(range ? ["--time", `${range.map(seconds)}`] : []),
    ...(exploration?.removals ?? []).flatMap(({ option, value }) => optionWords(option, value)),
    ...state.edits.flatMap(([option, value]) => optionWords(`--${option}`, value)),
  ];
}

/** @param {Page} page */
function commandText(page) {
  const { state, profile } = page;
  const { baseline } = state;
  const input = (/** @type {Subset} */ { recording }) => profile.data.recordings[recording].name;
  const isListing = state.tab === "source";
  const selected = isListing ? profile.labels[sourceSubject(page)].text : profile.frames[state.frame]?.title;
  const weight = state.bySamples && !isListing ? ["--weight", "samples"] : [];
  const line = (/** @type {string[]} */ words) => ["perfsym", ...words, ...weight].map(quoted).join(" ");
  const [options, baselineOptions] = [state, baseline ?? state].map((subset) => subsetOptions(page, subset));
  if (isListing) return line(["annotate", selected, "-i", input(state), ...options]);
  if (!baseline && state.tab !== "functions") return line(["flamegraph", "-i", input(state), ...options]);
  if (!baseline) {
    const lists = [
      [],
      ...(selected
        ? [
            ["--callers", selected],
            ["--callees", selected],
          ]
        : []),
    ];
    return lists.map((list) => line(["report", ...list, "-i", input(state), ...options])).join("; ");
  }
  if (`${options}` === `${baselineOptions}`) {
    return line(["diff", input(baseline), input(state), ...options, ...(state.normalizes ? ["--normalize"] : [])]);
  }
  return `${line(["report", "-i", input(baseline), ...baselineOptions])}; ${line(["report", "-i", input(state), ...options])}`;
}

/** @param {Page} page */
export function showCommand(page) {
  const text = commandText(page);
  byId("command").hidden = page.state.tab === "order" || page.state.tab === "findings";
  byId("command").replaceChildren(
    make("code", { id: "line", className: "grows one-line faint", title: text }, text),
    button("copyLine", "Copy command", () => copyText(text)),
  );
}
