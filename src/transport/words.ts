/** Splits text into words by the shell's rules for quotes and backslashes. No other shell syntax means anything. */
export function splitWords(text: string): string[] {
  const piece = /([ \t\r\n]+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^ \t\r\n'"\\]+)/sy;
  const words: string[] = [];
  let word: string | undefined;
  while (piece.lastIndex < text.length) {
    const next = text[piece.lastIndex];
    const match = piece.exec(text);
    if (!match) {
      throw new SyntaxError(next === '\\' ? 'ends in a backslash' : `has an unclosed ${next}`);
    }
    const [, space, single, double, escaped, plain] = match;
    if (space === undefined) word = (word ?? '') + (single ?? escaped ?? plain ?? double?.replace(/\\(["\\])/g, '$1'));
    else if (word !== undefined) {
      words.push(word);
      word = undefined;
    }
  }
  return word === undefined ? words : [...words, word];
}
