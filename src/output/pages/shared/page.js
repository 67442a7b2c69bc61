// Holds the state, and redraws the page when that changes.
import { showBars, stepToMatch } from "./bars.js";
import { BoxCanvas } from "./box_canvas.js";
import { byId, copyText, showTip } from "./dom.js";
import { showFindings } from "./findings.js";
import { showFlame } from "./flame.js";
import { showFunctions } from "./functions.js";
import { openHelp, openMenu } from "./menu.js";
import { loadProfile } from "./profile.js";
import { Query } from "./query.js";
import { firstState, hashFor, stateFrom } from "./state.js";
/** @import { Profile } from "./profile.js" */
/** @import { Data, Extension, Shown, State, View } from "./types.js" */

export class Page {
  #shownTab = "";

  /** @param {Profile} profile @param {Extension} [extension] */
  constructor(profile, extension) {
    this.profile = profile;
    this.extension = extension;
    this.first = firstState(profile.data);
    this.query = new Query(profile, this.first);
    this.canvas = new BoxCanvas(this);
    /** @type {Record<string, View>} */
    this.views = {
      flame: { title: "Flame graph", show: showFlame },
      flip: { title: "Bottom-up", show: showFlame },
      functions: { title: "Functions", show: showFunctions },
      ...extension?.views,
      findings: { title: "Findings", show: showFindings },
    };
  }

  get state() {
    return this.query.state;
  }

  /** A step that Back undoes, unless it `replaces` the last one. @param {Partial<State>} change */
  update(change, replaces = false) {
    this.preview(change);
    const hash = hashFor(this.first, this.state);
    if (hash !== (location.hash || "#")) history[replaces ? "replaceState" : "pushState"](null, "", hash);
  }

  /** Leaves the URL as it is. @param {Partial<State>} change */
  preview(change) {
    if (change.zoom?.length) change = { ...change, zoomedTab: change.tab ?? this.state.tab };
    this.query.state = { ...this.state, ...change };
    this.show();
  }

  followUrl() {
    try {
      this.query.state = stateFrom(this.first, location.hash);
      this.show();
    } catch {
      this.preview(this.first);
      Object.assign(byId("note"), { hidden: false, textContent: "This link is not for this page, so it starts over." });
    }
  }

  show() {
    const focused = document.activeElement;
    const scrolled = [...document.querySelectorAll("#main .pane[id]")].map(({ id, scrollTop }) => ({ id, scrollTop }));
    showTip("");
    const hasSamples = showBars(this);
    this.extension?.show(this);
    /** @type {Shown} */
    const shown =
      hasSamples ||
      this.state.tab === "findings" ||
      (this.state.tab === "order" && this.profile.samples.node.length > 0)
        ? this.views[this.state.tab].show(this)
        : { panes: [], note: this.#whyEmpty() };
    const main = byId("main");
    if (shown.panes.length !== 1 || shown.panes[0] !== main.lastChild) main.replaceChildren(...shown.panes);
    byId("tools").replaceChildren(...(shown.tools ?? []));
    Object.assign(byId("note"), { textContent: shown.note ?? "", hidden: !shown.note });
    if (this.#shownTab === this.state.tab) {
      for (const { id, scrollTop } of scrolled) document.getElementById(id)?.scrollTo({ top: scrollTop });
    }
    if (this.#shownTab !== this.state.tab) this.query.remember("scrolledTo", [-1], () => {});
    this.#shownTab = this.state.tab;
    shown.draw?.();
    if (!focused?.id || focused === document.activeElement) return;
    const successor =
      document.querySelector(`#${focused.id}:not(:disabled)`) ?? main.querySelector("[tabindex='0']") ?? byId("search");
    /** @type {HTMLElement} */ (successor).focus({ preventScroll: true });
  }

  #whyEmpty() {
    const { samples, data } = this.profile;
    if (samples.node.length === 0)
      return ["There are no samples to show.", ...data.warnings.map(({ text }) => text)].join(" ");
    return this.query.weights.whole > 0
      ? "No stack passes the transforms."
      : "This event has no samples in the chosen time and threads.";
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.ctrlKey || event.metaKey || event.altKey || target.closest("input, select, dialog")) return;
    const frame = Number(target.dataset.frame ?? this.state.frame);
    const tab = Object.keys(this.views)[Number(event.key) - 1];
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      "/": () => byId("search").focus(),
      "?": () => openHelp(this),
      Escape: () => this.update({ zoom: [] }),
      m: () => frame >= 0 && openMenu(this, frame),
      c: () => frame >= 0 && copyText(this.profile.frames[frame].title),
    };
    if (tab) this.update({ tab });
    if (actions[event.key]) event.preventDefault();
    actions[event.key]?.();
  }
}

/** @param {Data} data @param {Extension} [extension] */
export async function start(data, extension) {
  const page = new Page(await loadProfile(data), extension);
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  search.oninput = () => page.update({ search: search.value }, page.state.search !== "");
  search.onkeydown = (event) => {
    if (event.key === "Enter") stepToMatch(page, event.shiftKey ? -1 : 1);
    if (event.key !== "Escape") return;
    if (!search.value) search.blur();
    page.update({ search: "" });
  };
  byId("regex").onclick = () => page.update({ isRegex: !page.state.isRegex });
  onkeydown = (event) => page.press(event);
  onpopstate = () => page.followUrl();
  onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => page.show();
  page.followUrl();
  document.body.ariaBusy = "false";
}
