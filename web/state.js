// All that decides what the page shows lives in the URL's fragment, so that reloading, going back and sending a link
// all work. A value that is empty is the default, and one that makes no sense is treated as that.

const KEYS = /** @type {const} */ ([
  "view", "event", "from", "until", "threads", "zoom", "search", "function", "sort", "compare", "widths", "theme",
  "listing", "line",
]);

/** @typedef {Record<typeof KEYS[number], string>} State */

function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  return /** @type {State} */ (Object.fromEntries(KEYS.map((key) => [key, given.get(key) ?? ""])));
}

export const state = readState();
let listener = () => {};

/** @param {() => void} render */
export function onChange(render) {
  listener = render;
  addEventListener("popstate", () => {
    Object.assign(state, readState());
    render();
  });
}

/** @param {Partial<State>} changes @param {{step?: boolean}} options Whether the Back button should undo it. */
export function update(changes, { step = true } = {}) {
  if (KEYS.every((key) => (changes[key] ?? state[key]) === state[key])) return;
  Object.assign(state, changes);
  const fragment = `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
  listener();
  if (step) history.pushState(null, "", fragment);
  else history.replaceState(null, "", fragment);
}

/** A value such as "3.1.4". @param {string} value */
export function numbersOf(value) {
  return value ? value.split(".").map(Number) : [];
}
