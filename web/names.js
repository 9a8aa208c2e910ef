// C++ names are often longer than any screen, and what tells them apart is seldom in their brackets.

const CLOSING = new Map([["<", ">"], ["(", ")"]]);
// Brackets that are part of the name itself.
const KEPT = /operator(?:\(\)|<=>|<<=?|>>=?|->\*?|[<>]=?)|\(anonymous namespace\)|\(\*\w+\)\./y;
const LONGEST_KEPT = 12;

/** "std::vector<…>::insert(…)": without long lists of arguments. Any other name stays whole. @param {string} name */
export function shortName(name) {
  let short = "";
  let start = 0;
  /** @type {string[]} */
  const awaited = [];
  for (let i = 0; i < name.length; i++) {
    KEPT.lastIndex = i;
    const closing = CLOSING.get(name[i]);
    if ((name[i] === "o" || name[i] === "(") && KEPT.test(name)) {
      i = KEPT.lastIndex - 1;
    } else if (closing) {
      if (awaited.push(closing) > 1) continue;
      short += name.slice(start, i + 1);
      start = i + 1;
    } else if (name[i] === awaited.at(-1)) {
      awaited.pop();
      // A bracket at the start holds the subject, as in Rust's "<Vec as Drop>::drop".
      if (awaited.length > 0 || start === 1 || i - start <= LONGEST_KEPT) continue;
      short += "…";
      start = i;
    }
  }
  return awaited.length > 0 ? name : short + name.slice(start);
}
