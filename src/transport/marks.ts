import { CODE_LENGTH, MARK_START } from './protocol.js';

const NOTHING = Buffer.alloc(0);

/** Splits a stream into data and marks, wherever its chunks happen to end. Returns the function to feed. */
export function splitMarks(
  token: string,
  onData: (data: Buffer) => void,
  onMark: (code: string) => void,
): (chunk: Buffer) => void {
  const prefix = Buffer.from(MARK_START + token);
  const markLength = prefix.length + CODE_LENGTH;
  let held: Buffer = NOTHING;

  /** Where a mark that the next chunk may complete begins, or the end. */
  function partialMarkAt(data: Buffer, from: number): number {
    const at = data.length - prefix.length;
    for (let start = Math.max(from, at); start < data.length; start++) {
      if (data[start] === prefix[0] && prefix.compare(data, start, data.length, 0, data.length - start) === 0) {
        return start;
      }
    }
    return data.length;
  }

  return (chunk) => {
    const data = held.length > 0 ? Buffer.concat([held, chunk]) : chunk;
    let from = 0;
    for (;;) {
      const found = data.indexOf(prefix, from);
      const end = found < 0 ? partialMarkAt(data, from) : found;
      if (end > from) onData(data.subarray(from, end));
      if (end + markLength > data.length) {
        held = end < data.length ? data.subarray(end) : NOTHING;
        return;
      }
      from = end + markLength;
      onMark(data.toString('latin1', end + prefix.length, from));
    }
  };
}
