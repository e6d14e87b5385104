import { shorten } from '../../document/safe-text.js';
import type { Shape } from './drawing.js';

const WIDTH = 52;
const MAX_LINES = 3;

/** A shape's words in a picture: its name, and then its conditions, in lines short enough for a box. */
export function captionOf({ label, purpose, when }: Shape): { title: string[]; notes: string[] } {
  return {
    title: wrap(label),
    notes: [
      ...(purpose ? wrap(purpose) : []),
      ...when.flatMap((condition, index) => wrap(`${index === 0 ? 'when' : 'and'} ${condition}`)),
    ],
  };
}

function wrap(text: string): string[] {
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && (last.length + word.length < WIDTH || lines.length === MAX_LINES))
      lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines.map((line) => shorten(line, WIDTH + 8));
}
