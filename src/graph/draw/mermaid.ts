import { captionOf } from './caption.js';
import type { Drawing, Shape } from './drawing.js';

const ARROWS = { order: '-->', rescue: '-. on failure .->', notify: '-. notifies .->' } as const;

export function drawMermaid({ plays, arrows }: Drawing): string {
  const edges = arrows.map(({ from, to, kind }) => `  ${from.id} ${ARROWS[kind]} ${to.id}`);
  return `${['flowchart TD', ...plays.flatMap((play) => lines(play, '  ')), ...edges].join('\n')}\n`;
}

function lines(shape: Shape, indent: string): string[] {
  const { title, notes } = captionOf(shape);
  // Mermaid leaves room for only one line of a frame's title.
  const label = `"${[...title, ...notes].map(escaped).join(shape.parts ? ' ' : '<br>') || '#32;'}"`;
  if (!shape.parts) return [indent + shape.id + (shape.kind === 'handler' ? `([${label}])` : `[${label}]`)];
  const inside = shape.parts.flatMap((part) => lines(part, `${indent}  `));
  return [`${indent}subgraph ${shape.id} [${label}]`, ...inside, `${indent}end`];
}

/** Mermaid reads HTML, Markdown, icons and its own directives inside a label. */
function escaped(text: string): string {
  return text.replace(/[^\p{L}\p{N} .,'=!/?_-]/gu, (character) => `#${character.codePointAt(0)};`);
}
