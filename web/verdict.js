// How far each profile can be trusted, and where it comes from.
import { byId, make } from "stipple/dom.js";

/** @typedef {import("stipple/profile.js").Profile} Profile */

/** @param {Profile} profile @param {string} label */
function sectionOf({ verdict, facts }, label) {
  const findings = verdict.findings.flatMap(({ topic, grade, summary, causes }) => [
    make("dt", "", make("span", grade, "● "), topic),
    make("dd", "", summary, make("ul", "", ...causes.map((cause) => make("li", "", cause)))),
  ]);
  const notes = verdict.notes.flatMap((note) => [make("dt", "", "note"), make("dd", "", note)]);
  const origin = [...facts].flatMap(([key, value]) => [make("dt", "faint", key), make("dd", "", value)]);
  return make(
    "section",
    "",
    make("h2", "", `${label}: `, make("span", verdict.grade, verdict.grade)),
    make("dl", "", ...findings, ...notes),
    ...(origin.length > 0 ? [make("h3", "", "Recording"), make("dl", "", ...origin)] : []),
  );
}

/** @param {import("stipple/model.js").Model} model */
export function fillVerdict({ profile, old }) {
  const sections = old
    ? [sectionOf(old, `Verdict on the old, ${old.file}`), sectionOf(profile, `Verdict on the new, ${profile.file}`)]
    : [sectionOf(profile, "Verdict")];
  byId("verdict").replaceChildren(...sections);
  const grades = [profile.verdict.grade, old?.verdict.grade];
  const worst = ["poor", "fair"].find((grade) => grades.includes(grade)) ?? "good";
  Object.assign(byId("grade"), { textContent: `Verdict: ${worst}`, className: worst, hidden: false });
}
