// Patterns that mean the same to JavaScript and to RE2, which the command line uses.

/** @param {string} text */
export function literally(text) {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** Throws a SyntaxError. @param {string} pattern */
export function compilePattern(pattern) {
  const rest = pattern.replace(/^\(\?i\)/, "");
  const expression = new RegExp(rest, rest === pattern ? "u" : "iu");
  for (const [piece] of rest.matchAll(/\\.|\(\?.?|\[\[:|\[\^?\]|\{\d*,?\d{4}/gu)) {
    if (!/^(\\[\WdDwWsSbB]|\(\?:)$/.test(piece))
      throw new SyntaxError(`${piece} means something else on the command line`);
  }
  return expression;
}

/** What is wrong with a pattern, or "". @param {string} pattern */
export function mistakeIn(pattern) {
  try {
    compilePattern(pattern);
    return pattern ? "" : "the pattern is empty";
  } catch (error) {
    return String(error).replace(/^SyntaxError: (Invalid regular expression: \/.*\/i?u: )?/, "");
  }
}
