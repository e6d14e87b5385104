/** `Did you mean "dest"?` for the known name nearest to a mistyped one, if any is near enough. */
export function didYouMean(name: string, known: Iterable<string>): string | undefined {
  let best: string | undefined;
  let limit = Math.min(3, Math.max(1, Math.floor(name.length / 3))) + 1;
  for (const candidate of known) {
    if (Math.abs(candidate.length - name.length) >= limit) continue;
    const edits = distance(name.toLowerCase(), candidate.toLowerCase());
    if (edits < limit) {
      best = candidate;
      limit = edits;
    }
  }
  return best === undefined ? undefined : `Did you mean "${best}"?`;
}

/** Edit distance, where swapping two neighbours is one edit. */
function distance(a: string, b: string): number {
  const width = b.length + 1;
  const table: number[] = [];
  const cell = (i: number, j: number): number => table[i * width + j] ?? 0;
  for (let i = 0; i <= a.length; i++) {
    for (let j = 0; j <= b.length; j++) {
      let edits = i + j;
      if (i > 0 && j > 0) {
        edits = Math.min(cell(i - 1, j) + 1, cell(i, j - 1) + 1, cell(i - 1, j - 1) + Number(a[i - 1] !== b[j - 1]));
        if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) {
          edits = Math.min(edits, cell(i - 2, j - 2) + 1);
        }
      }
      table[i * width + j] = edits;
    }
  }
  return cell(a.length, b.length);
}
