// Truth: hot() runs only under first() and second(), three parts to one; compare() only under sort() under sorting().
const { pbkdf2Sync } = require("crypto");

function hot(count) {
  let value = 1;
  for (let i = 0; i < count; i++) value = (Math.imul(value, 1103515245) + i) | 0;
  return value;
}
function compare(a, b) {
  return (hot(20000) & 0) + a - b;
}
function first() { return hot(3e6) + 1; }
function second() { return hot(1e6) + 1; }
function sorting() { return Array.from({ length: 50 }, (_, i) => (i * 37) % 50).sort(compare); }
function hashing() { return pbkdf2Sync("a", "b", 5000, 32, "sha256").length; }

function repeat(seconds, work) {
  const end = process.cpuUsage().user + seconds * 1e6;
  while (process.cpuUsage().user < end) work();
}
function both() { return first() + second(); }

repeat(Number(process.argv[3]), { both, sorting, hashing }[process.argv[2]]);
