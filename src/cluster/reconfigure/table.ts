// The plan's lines, as people read them.
import type { Value } from '../../document/value.js';
import { counted, groupBy, hostList } from '../../document/words.js';
import type { Row } from './row.js';

const LONGEST = 60;

/** `mask` comes before a value is cut short, since half a secret would get past it. */
export function tableOf(rows: readonly Row[], mask: (text: string) => string): string[] {
  const spelt = (value: Value, whole: boolean): string => {
    const text = mask(
      value === null ? 'unset' : typeof value === 'string' && value ? value : JSON.stringify(value),
    ).replace(/\s+/g, ' ');
    return whole || text.length <= LONGEST ? text : `${text.slice(0, LONGEST - 1)}…`;
  };
  const alike = groupBy(rows, ({ host: _, ...rest }) => JSON.stringify(rest));
  const cells = alike.map((group) => {
    const [{ component, setting, key, running, declared, action }] = group;
    const hosts = hostList(group.map(({ host }) => host));
    const [from, to] = [spelt(running, setting === null), spelt(declared, false)];
    const change = from === to ? 'other content -> as declared' : `${from} -> ${to}`;
    return key === 'member' && setting === null ? [hosts, action] : [hosts, component, key, change, action];
  });
  const width = (column: number): number =>
    cells.reduce(
      (most, row) =>
        row.length > column + 1 && (row[column]?.length ?? 0) <= 40 ? Math.max(most, row[column]?.length ?? 0) : most,
      0,
    );
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(width(column)))
      .join('  ')
      .trimEnd(),
  );
}

export function summaryOf(rows: readonly Row[], unknown: readonly string[]): string {
  const count = groupBy(rows, ({ host: _, ...rest }) => JSON.stringify(rest)).length;
  const found = `${counted(count, 'difference')} on ${counted(new Set(rows.map(({ host }) => host)).size, 'host')}.`;
  if (unknown.length > 0)
    return `${count > 0 ? `${found} ` : ''}${counted(unknown.length, 'host')} could not be read, and may differ.`;
  return count > 0 ? found : 'No differences: what is declared is running.';
}
