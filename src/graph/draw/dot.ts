import { escapeMarkup } from '../../document/safe-text.js';
import { captionOf } from './caption.js';
import type { Arrow, Drawing, Shape } from './drawing.js';

const BOXES: Partial<Record<Shape['kind'], string>> = {
  role: ', fillcolor="#ddf4ff", color="#54aeff"',
  handler: ', fillcolor="#fff8c5", color="#d4a72c"',
  include: ', style="rounded,filled,dashed"',
};
const FRAMES: Partial<Record<Shape['kind'], string>> = {
  play: 'style=rounded; color="#d0d7de"',
  role: 'style="rounded,filled"; color="#d0d7de"; fillcolor="#f6f8fa"',
  block: 'style="rounded,dashed"; color="#8c959f"',
};
const ARROWS: Record<Arrow['kind'], string[]> = {
  order: [],
  rescue: ['style=dashed', 'color="#cf222e"', 'fontcolor="#cf222e"', 'label=" on failure"'],
  notify: ['style=dashed', 'color="#bf8700"', 'weight=0'],
};

const MAX_COLUMNS = 4;

/** The font has a fixed width, so that text fits its box in whichever one the viewer has. */
export function drawDot({ plays, arrows, rolesOnly }: Drawing): string {
  // A few roles that have roles in them stand side by side, which keeps the picture short.
  const tops = plays.flatMap(({ parts = [] }) => parts);
  const inColumns = rolesOnly && plays.length === 1 && tops.length <= MAX_COLUMNS && tops.some(({ parts }) => parts);
  const columnOf = (box: Shape): number => tops.findIndex((top) => top === box || top.parts?.includes(box));
  const heads = inColumns ? tops.map((top) => (top.parts?.[0] ?? top).id) : [];
  const edges = arrows.map(({ from, to, kind }) => {
    const attributes = [...ARROWS[kind], ...(inColumns && columnOf(from) !== columnOf(to) ? ['constraint=false'] : [])];
    return `  ${from.id} -> ${to.id}${attributes.length > 0 ? ` [${attributes.join(', ')}]` : ''};`;
  });
  return `${[
    'digraph playbook {',
    '  graph [fontname=Courier, fontsize=11, labeljust=l, ranksep=0.18, nodesep=0.3];',
    '  node [fontname=Courier, fontsize=11, shape=box, style="rounded,filled", fillcolor=white, color="#8c959f", height=0.3, margin="0.15,0.05"];',
    '  edge [fontname=Courier, fontsize=9, color="#57606a", arrowsize=0.6];',
    ...plays.flatMap((play) => lines(play, '  ')),
    ...edges,
    ...(heads.length > 1 ? [`  newrank=true; splines=ortho; { rank=same; ${heads.join(' -> ')} [style=invis]; }`] : []),
    '}',
  ].join('\n')}\n`;
}

function lines(shape: Shape, indent: string): string[] {
  const { title, notes } = captionOf(shape);
  // Graphviz expands \N and the like even in a label of markup.
  const text = (line: string): string => escapeMarkup(line).replaceAll('\\', '\\\\').replaceAll(']', '&#93;') || ' ';
  const small = notes.map((line) => `<font point-size="8" color="#57606a">${text(line)}</font>`);
  const label = `label=<${[...title.map(text), ...small].join('<br/>')}>`;
  if (!shape.parts) return [`${indent}${shape.id} [${label}${BOXES[shape.kind] ?? ''}];`];
  return [
    `${indent}subgraph cluster_${shape.id} {`,
    `${indent}  ${label}; ${FRAMES[shape.kind]};`,
    ...shape.parts.flatMap((part) => lines(part, `${indent}  `)),
    `${indent}}`,
  ];
}
