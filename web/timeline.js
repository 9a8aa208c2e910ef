// A track for each thread, on which a time and threads are selected.
import { byId, field, freshContext, make, themeValue } from "stipple/dom.js";
import { countOf, percent } from "stipple/format.js";
import { Kind } from "stipple/profile.js";
import { numbersOf, state, update } from "stipple/state.js";
import { hasWaits, startOf } from "stipple/waiting.js";

/**
 * @typedef {import("stipple/model.js").Model} Model
 * @typedef {import("stipple/profile.js").Event} Event
 * @typedef {{threads: number[], weight: number, line: HTMLElement, canvas: HTMLCanvasElement}} Track
 */

// The threads beyond these share the last track.
const MOST_TRACKS = 100;
const LANE_HEIGHT = 23;

const container = byId("tracks");
/** @type {Track[]} */
let tracks = [];
/** @type {Event | undefined} */
let shownEvent;
let paintedFor = "";
let seconds = 0;

/** @returns {import("stipple/selection.js").Filter} */
export function filterOfState() {
  // Rounded, as a decimal fraction of a second is not exact.
  const [from, until] = [state.from, state.until].map((text) => Math.round(1e6 * Number.parseFloat(text)));
  return { from: from || 0, until: Number.isNaN(until) ? Infinity : until, threads: new Set(numbersOf(state.threads)) };
}

export function selectAll() {
  update({ from: "", until: "", threads: "" });
}

/** @param {number[]} threads @param {boolean} adding */
function toggleThreads(threads, adding) {
  const chosen = new Set(numbersOf(state.threads));
  const remove = chosen.has(threads[0]) && (adding || chosen.size === threads.length);
  if (!adding) chosen.clear();
  for (const thread of threads) chosen[remove ? "delete" : "add"](thread);
  update({ threads: [...chosen].join(".") });
}

/** @param {Model} model @param {Event} event */
function makeTracks({ profile }, event) {
  const weights = new Float64Array(profile.threads.length);
  const seen = new Uint8Array(weights.length);
  for (let row = 0; row < event.threads.length; row++) {
    weights[event.threads[row]] += event.weights[row];
    seen[event.threads[row]] = 1;
  }
  const whole = weights.reduce((sum, weight) => sum + weight) || 1;
  // A thread that changed its name has several rows, and goes by the name of the busiest. Its track also has the rows
  // that only other events use, as a selection outlasts a change of event.
  /** @type {Map<string, number[]>} */
  const rowsOf = new Map();
  for (const thread of [...weights.keys()].sort((a, b) => weights[b] - weights[a] || seen[b] - seen[a])) {
    const { pid, tid } = profile.threads[thread];
    const key = tid > 0 ? `${pid}.${tid}` : String(thread);
    rowsOf.set(key, [...(rowsOf.get(key) ?? []), thread]);
  }
  const weightOf = (/** @type {number[]} */ threads) => threads.reduce((sum, thread) => sum + weights[thread], 0);
  const groups = [...rowsOf.values()].filter(([busiest]) => seen[busiest]).sort((a, b) => weightOf(b) - weightOf(a));
  const others = groups.length - MOST_TRACKS;
  if (others > 0) groups.push(groups.splice(MOST_TRACKS).flat());
  return groups.map((threads, place) => {
    const { name, process, pid, tid } = profile.threads[threads[0]];
    const weight = weightOf(threads);
    const alone = place < MOST_TRACKS;
    const button = make(
      "button",
      "",
      make("span", "", alone ? name || "thread" : countOf(others, "other thread")),
      make("span", "faint", alone && tid >= 0 ? ` ${tid} ` : " "),
      make("span", "faint", percent(weight / whole)),
    );
    if (alone && pid >= 0) button.title = `${name} in process ${pid} ${process}`;
    button.onclick = (click) => toggleThreads(threads, click.ctrlKey || click.metaKey || click.shiftKey);
    const canvas = make("canvas");
    return { threads, weight, canvas, line: make("div", "track", button, make("div", "lane", canvas)) };
  });
}

/** All tracks have one scale. Samples without times make one bar, as long as the thread's share.
 * @param {Model} model @param {Event} event @param {number} width */
function paintTracks({ profile, functions, functionOf }, event, width) {
  const trackOf = new Uint32Array(profile.threads.length);
  tracks.forEach(({ threads }, i) => threads.forEach((thread) => (trackOf[thread] = i)));
  // With only a sample or two in a bin, the picture would show the timer's beat.
  const bins = Math.ceil(Math.min(width / 2, Math.max(hasWaits(event) ? 200 : 20, event.times.length / 6)));
  const inKernel = functions.map(({ module }) => module.kind === Kind.kernel);
  const [all, running, kernel] = [0, 1, 2].map(() => new Float64Array(bins * tracks.length));
  const perMicrosecond = bins / (profile.length + 1);
  for (let row = 0; seconds > 0 && row < event.times.length; row++) {
    const first = trackOf[event.threads[row]] * bins;
    const start = startOf(event, row) * perMicrosecond;
    const end = event.times[row] * perMicrosecond;
    for (let at = Math.floor(start); at <= end; at++) {
      const part = start === end ? 1 : (Math.min(end, at + 1) - Math.max(start, at)) / (end - start);
      all[first + at] += part * event.weights[row];
    }
    if (row >= event.firstWait) continue;
    const bin = first + Math.floor(end);
    running[bin] += event.weights[row];
    if (inKernel[functionOf[1 + event.stacks[row]]]) kernel[bin] += event.weights[row];
  }
  const tallest = all.reduce((most, weight) => Math.max(most, weight), 0);
  const layers = Object.entries({ idle: all, user: running, kernel }).map(([name, weights]) => ({
    colour: themeValue(name),
    weights,
  }));
  tracks.forEach(({ canvas, weight }, i) => {
    const context = freshContext(canvas, width, LANE_HEIGHT);
    context.fillStyle = themeValue("user");
    if (seconds === 0) context.fillRect(0, 6, (width * weight) / tracks[0].weight, LANE_HEIGHT - 12);
    for (const { colour, weights } of layers) {
      context.fillStyle = colour;
      weights.subarray(i * bins, (i + 1) * bins).forEach((weight, bin) => {
        const height = Math.ceil(((LANE_HEIGHT - 3) * weight) / tallest);
        const left = Math.round((bin * width) / bins);
        if (weight > 0) context.fillRect(left, LANE_HEIGHT, Math.round(((bin + 1) * width) / bins) - left, -height);
      });
    }
  });
}

/** @param {number} width */
function makeTicks(width) {
  const least = (seconds * 80) / Math.max(width, 80);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  return Array.from({ length: Math.ceil(seconds / step) }, (_, i) => {
    const tick = make("span", "", `${Number((i * step).toPrecision(6))} s`);
    tick.style.left = `${(100 * i * step) / seconds}%`;
    return tick;
  });
}

/** @param {number} from @param {number} until In seconds. */
function shade(from, until) {
  container.classList.toggle("ranged", seconds > 0 && (from > 0 || until < seconds));
  container.style.setProperty("--from", `${100 * Math.min(1, from / seconds)}%`);
  container.style.setProperty("--until", `${100 * Math.min(1, until / seconds)}%`);
}

/** @param {Model} model @param {Event} event */
export function showTimeline(model, event) {
  seconds = model.profile.length / 1e6;
  if (event !== shownEvent) {
    tracks = makeTracks(model, event);
    container.replaceChildren(...tracks.map(({ line }) => line));
    [shownEvent, paintedFor] = [event, ""];
  }
  byId("timeline").hidden = seconds === 0 && tracks.length < 2;
  byId("ruler").hidden = seconds === 0;
  const width = tracks[0].canvas.clientWidth;
  const look = `${width} ${devicePixelRatio} ${themeValue("user")}`;
  if (look !== paintedFor && width > 0) {
    paintTracks(model, event, width);
    byId("ticks").replaceChildren(...(seconds > 0 ? makeTicks(width) : []));
    paintedFor = look;
  }
  const { from, until, threads } = filterOfState();
  for (const { line, threads: own } of tracks) {
    line.firstElementChild?.setAttribute("aria-pressed", String(threads.has(own[0])));
    line.classList.toggle("left-out", threads.size > 0 && !threads.has(own[0]));
  }
  shade(from / 1e6, until / 1e6);
  field("from").value = state.from;
  field("until").value = state.until;
  byId("clear").hidden = !(state.from || state.until || state.threads);
}

container.addEventListener("pointerdown", (down) => {
  const lane = /** @type {Element} */ (down.target).closest(".lane");
  if (!(lane instanceof HTMLElement) || down.button !== 0 || seconds === 0) return;
  const { left, width } = lane.getBoundingClientRect();
  /** @param {PointerEvent} event */
  const rangeTo = (event) =>
    [down, event].map(({ clientX }) => seconds * Math.max(0, (clientX - left) / width)).sort((a, b) => a - b);
  lane.setPointerCapture(down.pointerId);
  lane.onpointermove = (move) => shade(rangeTo(move)[0], rangeTo(move)[1]);
  lane.onlostpointercapture = () => (lane.onpointermove = lane.onpointerup = null);
  lane.onpointerup = (up) => {
    // As many digits as a pixel can tell apart. A click selects all time.
    const digits = Math.min(6, Math.max(0, Math.ceil(Math.log10(width / seconds))));
    const [from, until] = Math.abs(up.clientX - down.clientX) < 3 ? [0, Infinity] : rangeTo(up);
    shade(from, until);
    update({ from: from > 0 ? from.toFixed(digits) : "", until: until < seconds ? until.toFixed(digits) : "" });
  };
});
for (const id of ["from", "until"]) field(id).onchange = () => update({ [id]: field(id).value });
byId("clear").onclick = selectAll;
