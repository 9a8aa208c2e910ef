// Turns the weights of a selection into shares, amounts and changes, the same way in every view.
import { amount, percent, signed } from "stipple/format.js";
import { state } from "stipple/state.js";
import { hasWaits } from "stipple/waiting.js";

/**
 * @typedef {import("stipple/selection.js").Selection} Selection
 * @typedef {import("stipple/selection.js").Pair} Pair
 */

/** @param {Selection} selection @param {Pair} pair @param {keyof Pair} side */
export function shareOf(selection, pair, side = "now") {
  return pair[side] / (selection.whole[side] || 1);
}

/** "12.5% (1.2 s)". @param {Selection} selection @param {Pair} pair @param {keyof Pair} side */
export function describe(selection, pair, side = "now") {
  return `${percent(shareOf(selection, pair, side))} (${amount(pair[side], selection.event.unit)})`;
}

/** The two numbers that are compared. @param {Selection} selection @param {Pair} pair @returns {Pair} */
export function compared(selection, pair) {
  if (state.compare === "amounts") return pair;
  return { now: shareOf(selection, pair), before: shareOf(selection, pair, "before") };
}

/** @param {Selection} selection @param {Pair} pair */
export function changeOf(selection, pair) {
  const { now, before } = compared(selection, pair);
  return now - before;
}

/** Whether sampling alone explains the change, by three standard errors. Waits are not sampled but measured.
 * @param {Selection} selection @param {Pair} pair */
export function withinNoise(selection, pair) {
  if (hasWaits(selection.event)) return false;
  const { whole, samples } = selection;
  const { now, before } = compared(selection, pair);
  const one = compared(selection, { now: whole.now / samples.now, before: whole.before / samples.before });
  return (now - before) ** 2 < 9 * (now * one.now + before * one.before);
}

/** A change of share is in percentage points. @param {Selection} selection @param {Pair} pair */
export function describeChange(selection, pair) {
  return signed(changeOf(selection, pair), (size) =>
    state.compare === "amounts" ? amount(size, selection.event.unit) : percent(size).replace("%", " pt"),
  );
}

/** Says all that there is to say of a weight. @param {Selection} selection @param {Pair} pair */
export function describeBoth(selection, pair) {
  if (!selection.model.old) return describe(selection, pair);
  const noise = withinNoise(selection, pair) ? " (within noise)" : "";
  const both = `${describe(selection, pair, "before")} → ${describe(selection, pair)}`;
  return changeOf(selection, pair) === 0 ? both : `${both}, ${describeChange(selection, pair)}${noise}`;
}
