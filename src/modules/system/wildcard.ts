/** Matches whole names against a pattern with `*`, `?` and `[...]`. */
export function wildcard(pattern: string): RegExp {
  const source = pattern.replace(/\[!?[\w.-]+\]|\W/g, (piece) => {
    if (piece.length > 1) return piece.replace('[!', '[^');
    return piece === '*' ? '.*' : piece === '?' ? '.' : `\\${piece}`;
  });
  return new RegExp(`^${source}$`, 's');
}
