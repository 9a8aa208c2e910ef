// Loads the page's profiles, and connects the controls and keys that all views share.
import { App, applyTheme, prefersDark } from "stipple/app.js";
import { byId, field } from "stipple/dom.js";
import { Model } from "stipple/model.js";
import { readProfile } from "stipple/profile.js";
import { onChange, state, update } from "stipple/state.js";
import { selectAll } from "stipple/timeline.js";

const help = /** @type {HTMLDialogElement} */ (byId("keys"));

function toggleTheme() {
  update({ theme: document.documentElement.classList.contains("dark") ? "light" : "dark" }, { step: false });
}

/** Returns whether the key was used. @param {App} app @param {KeyboardEvent} event */
function handleKey(app, { key, target }) {
  if (target instanceof HTMLInputElement || target instanceof HTMLSelectElement) {
    if (target.id !== "search" || (key !== "Escape" && key !== "Enter")) return false;
    if (key === "Escape") update({ search: "" }, { step: false });
    target.blur();
    return true;
  }
  if (key === "Enter" && target instanceof HTMLButtonElement) return false;
  if (!byId(app.tab.panel).hidden && app.tab.key?.(key)) {
    // Enter now belongs to the view, and no longer to the button that was last pressed.
    if (target instanceof HTMLButtonElement) target.blur();
    return true;
  }
  const tab = app.tabs[Number(key) - 1];
  if (tab) app.open(tab.view);
  else if (key === "f") app.open("functions");
  else if (key === "c" && app.tabs.some(({ view }) => view === "code")) app.open("code");
  else if (key === "w") app.nextKindOfTime();
  else if (key === "/") field("search").select();
  else if (key === "a") selectAll();
  else if (key === "t") toggleTheme();
  else if (key === "?") help.showModal();
  else if (key === "Escape") update(state.search ? { search: "" } : { zoom: "" });
  else return false;
  return true;
}

/** @param {App} app */
function connect(app) {
  const render = () => app.render();
  onChange(render);
  addEventListener("resize", render);
  prefersDark.addEventListener("change", render);
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.altKey || event.metaKey || help.open) return;
    if (handleKey(app, event)) event.preventDefault();
  });
  for (const id of ["event", "compare", "widths"]) field(id).onchange = () => update({ [id]: field(id).value });
  field("search").oninput = () => update({ search: field("search").value }, { step: false });
  byId("grade").onclick = () => app.open("verdict");
  byId("theme").onclick = toggleTheme;
  byId("help").onclick = () => help.showModal();
}

try {
  applyTheme();
  const packed = [...document.querySelectorAll("script.profile")].map((script) => script.textContent ?? "");
  const [profile, old] = (await Promise.all(packed.map(readProfile))).reverse();
  const app = new App(new Model(profile, old));
  connect(app);
  app.render();
} catch (error) {
  const text = "This page cannot be shown. The file may be cut short, or the browser too old.";
  Object.assign(byId("message"), { textContent: text, hidden: false });
  console.warn(error);
}
