// The timeline's card: both clocks, the axis, the lanes, zoom, and the legend.

import { fill, h } from "../core/dom.js";
import { instant, instantAt, milliseconds } from "../core/times.js";
import { card } from "../parts/blocks.js";
import { iconButton } from "../parts/controls.js";
import { icon } from "../parts/icons.js";
import { empty } from "../parts/states.js";
import { clock } from "./clock.js";
import { Lanes } from "./lanes.js";
import { Scale } from "./scale.js";

const [ZOOM, TICK_PIXELS] = [2.5, 76];

/**
 * `history` is everything known now, and fixes the axis. `learnt` are the times at which the ledger was told of it.
 * The controls change `clocks`, then call `moved`. `view` has the span to begin with, and `zoomed` is given each new one.
 */
export function timeline({ history, learnt, clocks, view, moved, zoomed }, signal) {
  const whole = Scale.around(history);
  let scale = view.from && view.to > view.from ? new Scale(milliseconds(view.from), milliseconds(view.to)) : whole;
  const lanes = new Lanes(look);
  const [axis, grid] = [h("div.track"), h("div.grid")];
  const moments = (...names) =>
    [...new Set(history.flatMap((memory) => names.map((name) => instant(memory[name]))))].filter(Boolean).sort();
  const valid = clock({
    name: "valid",
    label: "True at",
    meaning: "What held in the world.",
    moments: moments("valid_from", "valid_until"),
    set: (time) => set({ valid: time }, time),
  });
  const known = clock({
    name: "known",
    label: "Known at",
    meaning: "What the ledger had been told.",
    // A timer that runs out changes what is served, though nothing is recorded then.
    moments: [...learnt.map(instant), ...moments("valid_until").filter((end) => milliseconds(end) < Date.now())].sort(),
    set: (time) => set({ known: time }, time),
  });

  function set(change, time) {
    Object.assign(clocks, change);
    if (time && !scale.holds(milliseconds(time))) look(milliseconds(time), scale.span);
    showClocks();
    moved();
  }

  function showClocks() {
    valid.show(clocks.valid, clocks.known, scale, scale === whole);
    known.show(clocks.known, null, scale, scale === whole);
    lanes.light(clocks.valid);
  }

  function showAxis() {
    const ticks = scale.ticks(Math.max(2, axis.offsetWidth / TICK_PIXELS));
    const at = (ms) => ({ style: { left: `${scale.place(ms) * 100}%` } });
    const quiet = scale === whole && Date.now() >= scale.end;
    const fits = ([ms]) => (1 - scale.place(ms)) * axis.offsetWidth > (quiet ? 96 : 48);
    fill(
      axis,
      ticks.filter(fits).map(([ms, label]) => h("span.tick", at(ms), label)),
      quiet && h("span.tick.last", "⋯ now"),
    );
    fill(
      grid,
      ticks.map(([ms]) => h("i", at(ms))),
    );
  }

  function look(middle, span) {
    scale = scale.moved(middle, span, whole);
    showAxis();
    showClocks();
    lanes.draw(scale);
    zoomed(scale === whole ? { from: null, to: null } : { from: instantAt(scale.start), to: instantAt(scale.end) });
  }

  /** About the focused bar, else a clock that is in view, else the latest memory in view. */
  function zoom(factor) {
    const starts = [lanes.focused()?.valid_from, clocks.valid, clocks.known].map(milliseconds);
    const latest = history.map((memory) => milliseconds(memory.valid_from)).findLast((ms) => scale.holds(ms));
    look(starts.find((ms) => scale.holds(ms)) ?? latest ?? scale.start + scale.span / 2, scale.span * factor);
  }

  const pan = (by) => look(scale.start + scale.span * (0.5 + by), scale.span);
  const [closer, farther, fit] = [() => zoom(1 / ZOOM), () => zoom(ZOOM), () => zoom(Infinity)];
  const resized = new ResizeObserver(showAxis);
  resized.observe(axis);
  signal.addEventListener("abort", () => resized.disconnect());
  showClocks();

  return {
    keys: { "+": closer, "=": closer, "-": farther, 0: fit, n: () => set({ valid: null, known: null }) },

    lanes(memories, knownAt, filter) {
      lanes.show(memories, knownAt, scale);
      if (memories.length) return lanes.node;
      if (filter) return empty("search", "Nothing matches the filter", "Try other words.");
      return empty("clock", "Nothing was known yet", "Move “Known at” later.");
    },

    around(lanesNode, search) {
      const tools = h(
        "div.joined",
        iconButton("left", "Earlier", () => pan(-0.5)),
        iconButton("farther", "Zoom out", farther),
        iconButton("fit", "Show the whole span", fit),
        iconButton("closer", "Zoom in", closer),
        iconButton("right", "Later", () => pan(0.5)),
      );
      const ruler = h("div.lane.axis", { "aria-hidden": "true" }, h("div.lane-name", "UTC"), axis);
      const lines = h("div.lines", known.line, valid.line);
      const picture = h("div.picture", lines, valid.rail, known.rail, h("div.plot", grid, ruler, lanesNode));
      return card("Timeline", [h("div.clocks", valid.box, known.box), picture, legend()], search, tools);
    },
  };
}

function legend() {
  const sample = (shape) => h(`span.bar.${shape}`, h("span.bar-face"));
  const entry = (label, ...marks) => h("li", h("span.sample", marks), label);
  return h(
    "ul.legend",
    { "aria-label": "Legend" },
    entry("Holds", sample("holds")),
    entry("Changed", sample("replaced"), sample("replacing")),
    entry("Ended", sample("ended")),
    entry("Corrected: never true", sample("mistaken")),
    entry("The correction", h("span.mend", icon("correct"))),
    entry("In review", sample("holds.disputed")),
  );
}
