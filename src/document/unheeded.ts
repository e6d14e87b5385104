import type { Diagnostic, Position } from './diagnostic.js';
import { shortPath } from './print.js';

/** A setting of another tool that tsplay does not act on. It holds no value, so a warning cannot give a secret away. */
export interface Unheeded {
  readonly tool: string;
  readonly name: string;
  readonly at?: Position;
  /** Said if tsplay does translate this setting, but not this time. */
  readonly why?: string;
}

const FIX = 'tsplay neither sets them up nor undoes them. docs/other-tools.md lists what it translates.';
const MOST_FILES = 8;

/** One warning for each tool, at the first of its settings. */
export function unheededWarnings(all: readonly Unheeded[]): Diagnostic[] {
  return [...new Set(all.map(({ tool }) => tool))].map((tool) => {
    const own = all.filter((each) => each.tool === tool);
    const files = [...new Set(own.map(({ at }) => at?.file))];
    const rank = new Map(files.map((file, index) => [file, index]));
    own.sort(
      (a, b) => Number(rank.get(a.at?.file)) - Number(rank.get(b.at?.file)) || (a.at?.line ?? 0) - (b.at?.line ?? 0),
    );
    const names = new Set(own.map(({ name, why }) => (why ? `${name} (${why})` : name)));
    const paths = files.flatMap((file) => (file ? shortPath(file) : []));
    const more = paths.length > MOST_FILES ? ` and ${paths.length - MOST_FILES} more files` : '';
    return {
      severity: 'warning',
      message: `tsplay does not act on these settings of ${tool}: ${[...names].join(', ')}`,
      at: own.find(({ at }) => at)?.at,
      hidesLine: true,
      fix: paths.length > 1 ? `They are in ${paths.slice(0, MOST_FILES).join(', ')}${more}.\n${FIX}` : FIX,
    };
  });
}
