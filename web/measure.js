// Turns the weights of a selection into shares, amounts and changes, the same way in every view.
import { amount, percent, signed } from "stipple/format.js";
import { state } from "stipple/state.js";

/**
 * @typedef {import("stipple/selection.js").Selection} Selection
 * @typedef {import("stipple/selection.js").Pair} Pair
 * @typedef {import("stipple/selection.js").Sum} Sum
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

/** Whether chance alone explains the change, by three standard errors. A sum's variance is the sum of its weights'
 * squares, so one long wait is as uncertain as it is long. A share also varies with all that is outside it.
 * @param {Selection} selection @param {Sum} sum */
export function withinNoise(selection, sum) {
  const { whole } = selection;
  const { now, before } = compared(selection, sum);
  if (state.compare === "amounts") return (now - before) ** 2 < 9 * (sum.nowSquares + sum.beforeSquares);
  const share = (now + before) / 2;
  /** @param {keyof Pair} side */
  const variance = (side) => {
    const [inside, all] = [sum[`${side}Squares`], whole[`${side}Squares`]];
    return ((1 - share) ** 2 * inside + share ** 2 * (all - inside)) / whole[side] ** 2;
  };
  return (now - before) ** 2 < 9 * (variance("now") + variance("before"));
}

/** A change of share is in percentage points. @param {Selection} selection @param {Pair} pair */
export function describeChange(selection, pair) {
  return signed(changeOf(selection, pair), (size) =>
    state.compare === "amounts" ? amount(size, selection.event.unit) : percent(size).replace("%", " pt"),
  );
}

/** Says all that there is to say of a weight. @param {Selection} selection @param {Sum} pair */
export function describeBoth(selection, pair) {
  if (!selection.model.old) return describe(selection, pair);
  const noise = withinNoise(selection, pair) ? " (within noise)" : "";
  const both = `${describe(selection, pair, "before")} → ${describe(selection, pair)}`;
  return changeOf(selection, pair) === 0 ? both : `${both}, ${describeChange(selection, pair)}${noise}`;
}
