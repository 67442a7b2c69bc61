// What doctor has found, and the run's warnings.
import { make } from "./dom.js";
/** @import { Label, Page, Shown } from "./types.js" */

/** The lines that concern a frame's binary, or the reason for a cut. @param {Page} page @param {Label} label */
export function findingsAbout({ profile }, label) {
  const binary = profile.frames[label.frame]?.binary;
  const findings = (profile.data.exploration?.findings ?? []).filter((finding) =>
    binary
      ? finding.binary === binary && (label.kind === "unknown" || !/^no-(\w+-)?symbols?$/.test(finding.cause))
      : finding.cause === label.cause,
  );
  return [
    ...findings.map(({ problem, cure }) => `⚠ ${problem}. Cure: ${cure}`),
    ...profile.data.warnings.filter(({ text }) => binary && text.includes(binary)).map(({ text }) => `⚠ ${text}`),
  ];
}

/** @param {Page} page @returns {Shown} */
export function showFindings({ profile }) {
  const { exploration, warnings } = profile.data;
  /** @type {(heading: string, ...lines: string[]) => HTMLElement} */
  const card = (heading, ...lines) =>
    make("div", { className: "finding" }, make("h2", {}, heading), ...lines.map((line) => make("div", {}, line)));
  const cards = [
    ...(exploration?.findings ?? []).map(({ cause, binary, problem, cost, cure }) =>
      card(`${binary}${binary && ": "}${problem} [${cause}]`, `Cost: ${cost}`, `Cure: ${cure}`),
    ),
    ...warnings.map(({ text }) => card("Warning", text)),
  ];
  const nothing = exploration ? "Nothing is wrong." : "There were no warnings. perfsym doctor looks deeper.";
  return {
    panes: [make("div", { id: "cards", className: "pane", tabIndex: 0 }, ...cards)],
    note: cards.length > 0 ? "" : nothing,
  };
}
