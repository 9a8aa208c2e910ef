// The colours of frames. A hue says what kind of code it is, and a function has the same shade everywhere.
import { themeValue } from "stipple/dom.js";
import { Kind } from "stipple/profile.js";

/** @typedef {import("stipple/model.js").Func} Func */

const HUES = { program: 28, library: 47, kernel: 208, generated: 150 };

const isDark = () => document.documentElement.classList.contains("dark");

/** @param {number} hue @param {number} shade From 0 to 1. */
function tint(hue, shade) {
  const turned = hue + 14 * (shade - 0.6);
  if (isDark()) return `hsl(${turned} 52% ${29 + 7 * shade}%)`;
  return `hsl(${turned} ${hue === HUES.generated ? 50 : 86}% ${70 + 9 * shade}%)`;
}

export const neutral = () => (isDark() ? "#383b42" : "#e4e4e1");
export const highlight = () => (isDark() ? "#8a45c4" : "#d9a6fb");

/** @param {Func} func */
export function colourOf({ name, module }) {
  if (module.kind === Kind.marker) return neutral();
  let hash = 0;
  for (let i = 0; i < Math.min(name.length, 64); i++) hash = (hash * 31 + name.charCodeAt(i)) % 1009;
  const user = /\.so($|\.)/.test(module.name) ? HUES.library : HUES.program;
  const hue = module.kind === Kind.kernel ? HUES.kernel : module.kind === Kind.anonymous ? HUES.generated : user;
  return tint(hue, hash / 1009);
}

/** Red for more and blue for less, and strongest from a doubling or a halving on.
 * @param {import("stipple/selection.js").Pair} pair */
export function colourOfChange({ now, before }) {
  const strength = Math.min(1, Math.abs(Math.log2(now / before)));
  const hue = now > before ? 4 : 212;
  if (!(strength > 0.02)) return neutral();
  if (isDark()) return `hsl(${hue} ${10 + 52 * strength}% ${25 + 17 * strength}%)`;
  return `hsl(${hue} ${25 + 65 * strength}% ${88 - 18 * strength}%)`;
}

/** @param {import("stipple/selection.js").Selection} selection
 * @returns {string[][]} Pairs of a colour and its meaning. */
export function legend({ model, mixed }) {
  const kinds = Object.entries(HUES).map(([meaning, hue]) => [tint(hue, 0.5), meaning]);
  if (!model.old) return mixed ? [...kinds, [themeValue("waiting"), "share waiting"]] : kinds;
  const steps = { "half or less": 0.5, "same, or within noise": 1, "double or more": 2 };
  return Object.entries(steps).map(([meaning, now]) => [colourOfChange({ now, before: 1 }), meaning]);
}
