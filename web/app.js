// Shows what the state asks for, and works out again only what a change of state touches.
import { codeKey, showCode } from "stipple/code.js";
import { legend } from "stipple/colours.js";
import { byId, field, make } from "stipple/dom.js";
import { flameKey, functionAtCursor, showFlame } from "stipple/flame.js";
import { amount, countOf, duration } from "stipple/format.js";
import { functionsKey, showFunctions } from "stipple/functions.js";
import { describe } from "stipple/measure.js";
import { showMemory } from "stipple/memory.js";
import { markMatches } from "stipple/search.js";
import { Selection } from "stipple/selection.js";
import { state, update } from "stipple/state.js";
import { filterOfState, showTimeline } from "stipple/timeline.js";
import { fillVerdict } from "stipple/verdict.js";

/**
 * @typedef {import("stipple/model.js").Model} Model
 * @typedef {object} Tab
 * @property {string} view As the state spells it.
 * @property {string} title
 * @property {string} panel
 * @property {(selection: Selection, matches: Uint8Array | undefined) => void} [show]
 * @property {(key: string) => boolean} [key]
 * @property {(model: Model) => boolean} [applies]
 */

/** @param {Model} model */
const hasAccesses = ({ profile, old }) => !old && profile.events.some(({ accesses }) => accesses.rows.length > 0);

/** @param {Model} model */
const hasCode = ({ profile }) => profile.listings.functions.length > 0;

/** An event's place as the state spells it. @param {number} place */
const eventValue = (place) => (place > 0 ? String(place) : "");

/** @type {Tab[]} */
const TABS = [
  { view: "", title: "Top-down", panel: "flame", show: showFlame, key: flameKey },
  { view: "bottom-up", title: "Bottom-up", panel: "flame", show: showFlame, key: flameKey },
  { view: "functions", title: "Functions", panel: "functions", show: showFunctions, key: functionsKey },
  { view: "code", title: "Code", panel: "code", show: showCode, key: codeKey, applies: hasCode },
  { view: "memory", title: "Memory", panel: "memory", show: showMemory, applies: hasAccesses },
  { view: "verdict", title: "Verdict", panel: "verdict" },
];

export const prefersDark = matchMedia("(prefers-color-scheme: dark)");

export function applyTheme() {
  const dark = state.theme === "dark" || (state.theme !== "light" && prefersDark.matches);
  document.documentElement.classList.toggle("dark", dark);
}

export class App {
  /** @type {Selection | undefined} */
  #selection;
  #selectedBy = "";
  /** @type {Uint8Array | undefined} */
  #matches;
  #searchedFor = "";

  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    const { profile, old } = model;
    this.tabs = TABS.filter(({ applies }) => applies?.(model) ?? true);
    this.tab = TABS[0];
    const title = old ? `${old.file} → ${profile.file}` : (profile.facts.get("target") ?? "Profile");
    Object.assign(byId("title"), { textContent: title, title });
    document.title = `${title} · Stipple`;
    byId("event").replaceChildren(...profile.events.map(({ name }, i) => new Option(name, eventValue(i))));
    byId("event").hidden = profile.events.length <= Math.max(1, profile.kindsOfTime.length);
    byId("times").hidden = profile.kindsOfTime.length === 0;
    byId("times").querySelectorAll("button").forEach((button, i) => {
      button.onclick = () => update({ event: eventValue(profile.kindsOfTime[i]) });
    });
    for (const { view, title } of this.tabs) {
      const button = make("button", "", title);
      button.setAttribute("role", "tab");
      button.onclick = () => this.open(view);
      byId("tabs").append(button);
    }
    fillVerdict(model);
  }

  /** A zoom belongs to one direction, and the frame at the cursor comes along. @param {string} view */
  open(view) {
    const leaving = this.tab.panel === "flame" && view !== this.tab.view;
    const func = (leaving && functionAtCursor()) || state.function;
    const turning = (view === "bottom-up") !== (this.tab.view === "bottom-up");
    update({ view, function: func, zoom: turning ? "" : state.zoom });
  }

  /** Goes round CPU, waiting and wall time. */
  nextKindOfTime() {
    const kinds = this.model.profile.kindsOfTime;
    if (kinds.length > 0) update({ event: eventValue(kinds[(kinds.indexOf(Number(state.event)) + 1) % kinds.length]) });
  }

  #select() {
    const { profile, old } = this.model;
    const event = profile.events[Number(state.event)] ?? profile.events[0];
    if (!event) return undefined;
    // The times and threads of two runs do not correspond.
    if (!old) showTimeline(this.model, event);
    const key = [state.event, state.from, state.until, state.threads].join(" ");
    if (!this.#selection || key !== this.#selectedBy) {
      const filter = old ? { from: 0, until: Infinity, threads: new Set() } : filterOfState();
      [this.#selection, this.#selectedBy] = [new Selection(this.model, event, filter), key];
    }
    return this.#selection;
  }

  /** Returns what to say of the matches. @param {Selection} selection */
  #search(selection) {
    try {
      if (state.search !== this.#searchedFor) {
        this.#matches = undefined;
        if (state.search) this.#matches = markMatches(this.model.functions, state.search);
        this.#searchedFor = state.search;
      }
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      this.#searchedFor = "";
      return "Not a regular expression";
    }
    return this.#matches ? `Matched ${describe(selection, selection.weightUnder(this.#matches))}` : "";
  }

  /** @param {Selection} selection */
  #summarise({ event, samples, whole }) {
    const { profile, old } = this.model;
    const both = (/** @type {(side: "now" | "before") => string} */ show) =>
      old ? `${show("before")} → ${show("now")}` : show("now");
    return [
      both((side) => countOf(samples[side], "sample")) + (byId("clear").hidden ? "" : " selected"),
      whole.now !== samples.now ? `${both((side) => amount(whole[side], event.unit))} of ${event.name}` : event.name,
      !old && profile.length > 0 ? `ran for ${duration(1000 * profile.length)}` : "",
      profile.facts.get("host"),
    ].filter((part) => part && part !== "samples");
  }

  /** Why there is nothing to draw, if so. @param {Selection | undefined} selection */
  #obstacle(selection) {
    if (!selection) return `${this.model.old ? "The new" : "This"} profile has no samples.`;
    if (selection.samples.now === 0) return "No sample is in the selection.";
    if (selection.whole.now === 0) return "These samples have no weight.";
    if (!this.model.old || selection.whole.before > 0) return "";
    const others = this.model.old.events.map(({ name }) => name).join(", ") || "no samples";
    return `The old profile has no ${selection.event.name} to compare with; it has ${others}.`;
  }

  render() {
    applyTheme();
    const tab = (this.tab = this.tabs.find(({ view }) => view === state.view) ?? this.tabs[0]);
    this.tabs.forEach((each, i) => byId("tabs").children[i].setAttribute("aria-selected", String(each === tab)));
    for (const id of /** @type {const} */ (["event", "search", "compare", "widths"])) {
      if (field(id).value !== state[id]) field(id).value = state[id];
    }
    const selection = this.#select();
    const { events, kindsOfTime } = this.model.profile;
    kindsOfTime.forEach((place, i) => {
      byId("times").children[i].setAttribute("aria-pressed", String(events[place] === selection?.event));
    });
    const obstacle = tab.show ? this.#obstacle(selection) : "";
    Object.assign(byId("message"), { textContent: obstacle, hidden: !obstacle });
    for (const { panel } of this.tabs) byId(panel).hidden = panel !== tab.panel || obstacle !== "";
    const drawing = !byId("flame").hidden;
    byId("comparing").hidden = !this.model.old || !tab.show || tab.panel === "code";
    byId("widths").hidden = !drawing;
    byId("status").textContent = "";
    byId("legend").replaceChildren();
    for (const [colour, meaning] of drawing && selection ? legend(selection) : []) {
      const swatch = make("i");
      swatch.style.background = colour;
      byId("legend").append(swatch, meaning);
    }
    if (!selection) return;
    byId("facts").textContent = this.#summarise(selection).join(" · ");
    byId("matched").textContent = this.#search(selection);
    if (!obstacle) tab.show?.(selection, this.#matches);
  }
}
