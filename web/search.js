/**
 * Marks the functions whose name has `query` in any letter case, or matches it if it is a /regular expression/.
 * Throws SyntaxError if it is a wrong one.
 * @param {import("stipple/model.js").Func[]} functions @param {string} query
 */
export function markMatches(functions, query) {
  const pattern = /^\/.+\/$/.test(query) ? new RegExp(query.slice(1, -1)) : undefined;
  const text = query.toLowerCase();
  return Uint8Array.from(functions, ({ name }) => Number(pattern?.test(name) ?? name.toLowerCase().includes(text)));
}
