// The panel above the views, in which a range of time is chosen.
import { button, byId, make, swatch, toggle } from "../shared/dom.js";
import { drawHeatMap, heatCellAt } from "./heat_map.js";
import { markLanes, showLanes, THREAD_STATES } from "./lanes.js";
/** @import { Page, Span } from "../shared/types.js" */

export class TimePanel {
  #controls = make("nav", {});
  #holder = make("div", {});
  #filter = make("input", {
    id: "laneFilter",
    type: "search",
    placeholder: "Lanes",
    ariaLabel: "Show the lanes whose names have this",
  });
  #isPressed = false;
  #band = make("div", { id: "band" });
  #heat = make("canvas", {
    id: "heat",
    tabIndex: 0,
    role: "application",
    ariaLabel: "Heat map. Arrows move the range, and with Shift resize it.",
  });

  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    byId("time").append(this.#controls, this.#holder, this.#band);
    this.#holder.onpointerdown = (event) => {
      if (event.target instanceof HTMLCanvasElement && event.button === 0) this.#drag(event, event.target);
    };
    this.#holder.onkeydown = (event) => {
      if (event.target instanceof HTMLCanvasElement) this.#press(event);
    };
    this.#filter.oninput = () => page.update({ lanes: this.#filter.value }, page.state.lanes !== "");
    addEventListener("pointerdown", () => (this.#isPressed = true), true);
    addEventListener("pointerup", () => (this.#isPressed = false), true);
  }

  /** @returns {Span} */
  get #whole() {
    return [0, Math.max(1, this.page.profile.data.recordings[this.page.state.recording].span)];
  }

  get #span() {
    return this.page.state.window ?? this.#whole;
  }

  /** @param {number[]} times @returns {Span} */
  #around(times) {
    const inside = times.map((time) => Math.round(Math.max(0, Math.min(this.#whole[1], time))));
    return [Math.min(...inside), Math.max(...inside)];
  }

  /** @param {PointerEvent} first @param {HTMLCanvasElement} canvas */
  #drag(first, canvas) {
    const [from, to] = this.#span;
    const { left, width } = canvas.getBoundingClientRect();
    const timesAt = (/** @type {PointerEvent} */ event) =>
      canvas === this.#heat
        ? heatCellAt(canvas, [from, to], event)
        : [from + Math.max(0, Math.min(1, (event.clientX - left) / width)) * (to - from)];
    const rangeTo = (/** @type {PointerEvent} */ event) =>
      Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) < 3
        ? null
        : this.#around([...timesAt(first), ...timesAt(event)]);
    canvas.setPointerCapture(first.pointerId);
    canvas.onpointermove = (event) => this.page.preview({ range: rangeTo(event) });
    canvas.onpointerup = canvas.onpointercancel = (event) => {
      canvas.onpointermove = canvas.onpointerup = canvas.onpointercancel = null;
      this.page.update({ range: rangeTo(event) });
    };
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction || event.altKey) return;
    const [first, last] = this.#span;
    const { range } = this.page.state;
    const [from, to] = range ?? [first, first + (last - first) / 10];
    const step = range ? (direction * (to - from)) / 4 : 0;
    const shift = Math.max(-from, Math.min(step, this.#whole[1] - to));
    this.page.update(
      { range: this.#around(event.shiftKey ? [from, to + step] : [from + shift, to + shift]) },
      Boolean(range),
    );
  }

  /** @param {0 | 1} end */
  #timeInput(end) {
    const times = this.page.state.range ?? this.#whole;
    const input = make("input", {
      id: ["from", "to"][end],
      type: "number",
      step: "any",
      min: "0",
      value: `${+(times[end] / 1e9).toFixed(6)}`,
    });
    input.onchange = () => {
      const time = input.value === "" ? this.#whole[end] : input.valueAsNumber * 1e9;
      const other = (this.page.state.range ?? this.#whole)[1 - end];
      const range = this.#around([time, time > other === (end === 0) ? this.#whole[1 - end] : other]);
      // Later, so that the keyboard or a click has reached what is then redrawn.
      const apply = () => setTimeout(() => this.page.update({ range }));
      if (this.#isPressed) addEventListener("pointerup", apply, { once: true });
      else apply();
    };
    return make("label", {}, ["From ", "to "][end], input);
  }

  show() {
    const { page } = this;
    const { state, query, profile } = page;
    const { range, showsHeat } = state;
    const { events, colors } = profile.data;
    const [from, to] = this.#span;
    byId("time").hidden = profile.samples.node.length === 0;
    if (byId("time").hidden) return;
    const states = events.some(({ isTimed }) => isTimed) && !showsHeat ? THREAD_STATES : [];
    this.#controls.replaceChildren(
      toggle("heatMap", "Heat map", showsHeat, (isOn) => page.update({ showsHeat: isOn })),
      this.#timeInput(0),
      this.#timeInput(1),
      "s",
      state.window && `${state.window}` === `${range ?? state.window}`
        ? button("magnify", "Show all time", () => page.update({ window: null }))
        : button("magnify", "Magnify", () => page.update({ window: range }), {
            disabled: !range || range[0] === range[1],
          }),
      this.#filter,
      toggle("groupLanes", "Group by name", state.groupsLanes, (groupsLanes) => page.update({ groupsLanes })),
      make("span", { className: "grows" }),
      make("span", {}, ...states.map((name) => swatch(name, colors[name]))),
    );
    if (this.#filter.value !== state.lanes) this.#filter.value = state.lanes;
    const looks = [
      showsHeat,
      state.lanes,
      state.groupsLanes,
      query.links,
      state.recording,
      state.event,
      from,
      to,
      innerWidth,
      getComputedStyle(this.#holder).color,
    ];
    query.remember("lanes", looks, () =>
      showsHeat ? this.#holder.replaceChildren(this.#heat) : showLanes(page, this.#holder, [from, to]),
    );
    this.#band.hidden = showsHeat || !range;
    if (showsHeat) return drawHeatMap(page, this.#heat, [from, to]);
    markLanes(page, this.#holder);
    const { offsetLeft, offsetWidth } = byId("ruler");
    const [left, right] = (range ?? [0, 0]).map(
      (time) => Math.max(0, Math.min(1, (time - from) / (to - from))) * offsetWidth,
    );
    Object.assign(this.#band.style, {
      left: `${offsetLeft + left}px`,
      width: `${right - left}px`,
      height: `${this.#holder.offsetHeight}px`,
    });
  }
}
