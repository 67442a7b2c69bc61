// Numbers and names as people read them.

/** @param {number} value @param {string} unit */
export function amount(value, unit) {
  if (unit !== "ns") return `${Math.round(value).toLocaleString("en")} ${unit}`.replace(/^(1 \w+)s$/, "$1").trim();
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size >= 1e9) return `${(value / 1e9).toFixed(2)} s`;
  return size >= 1e6 ? `${(value / 1e6).toFixed(2)} ms` : `${(value / 1e3).toFixed(1)} µs`;
}

/** @param {number} value @param {number} whole */
export function percentage(value, whole) {
  return `${((100 * value) / (whole || 1)).toFixed(2)}%`;
}

/** @param {number} before @param {number} after */
export function growth(before, after) {
  if (before === 0) return "new";
  if (after >= 10 * before) return `×${Math.round(after / before)}`;
  return (after >= before ? "+" : "") + percentage(after - before, before);
}

/** @param {string} path */
export function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** The '<' of an operator and that of Rust's `<T as Trait>` start no arguments. @param {string} name */
function withoutArguments(name) {
  let [kept, open] = ["", 0];
  for (let at = 0; at < name.length; at++) {
    if (name[at] === "<" && at > 0 && !/operator<?$/.test(name.slice(Math.max(0, at - 9), at)) && open++ === 0)
      kept += "<…>";
    if (open === 0) kept += name[at];
    else if (name[at] === ">" && name[at - 1] !== "-") open--;
  }
  return open === 0 ? kept : name;
}

/** Where the first scope of a name ends, or 0. Brackets hide theirs. @param {string} name */
function endOfFirstScope(name) {
  for (let at = 0, open = 0; at + 2 < name.length; at++) {
    if ("({<".includes(name[at])) open++;
    if (")}>".includes(name[at]) && open > 0) open--;
    if (open === 0 && name.startsWith("::", at)) return at + 2;
  }
  return 0;
}

/** Template arguments go first, then scopes from the outermost, then the end. @param {string} name @param {number} room */
export function shortened(name, room) {
  let text = name.length > room ? withoutArguments(name) : name;
  while (text.length > room && endOfFirstScope(text) > 0) text = text.slice(endOfFirstScope(text));
  return text.length <= room ? text : `${text.slice(0, room - 1)}…`;
}
