import { structuredPatch } from 'diff';
import { formatPosition, type Position } from '../document/diagnostic.js';
import { formatDiagnostic, shortPath } from '../document/print.js';
import { oneLine, printable } from '../document/safe-text.js';
import type { Dict, Value } from '../document/value.js';
import type { Diff } from '../modules/module.js';
import type { ItemReport, TaskEvent } from '../run/events.js';
import { commandLine } from '../transport/script.js';
import { counted } from './words.js';

/** One line under a task. Its text is already safe to print. */
export interface Detail {
  readonly text: string;
  readonly tone?: 'added' | 'removed' | 'quiet';
}

const LAST_LINES = 30;
const LINE_LENGTH = 2000;
/** Finding the shortest diff of two unrelated files takes quadratic time. */
const MAX_EDITS = 2000;
const TOLD_ELSEWHERE = ['changed', 'failed', 'skipped', 'unreachable', 'stdout_lines', 'stderr_lines'];

/** All that there is to say about a finished task, besides its name and status. `whole` leaves nothing out. */
export function detailsOf(event: TaskEvent, whole: boolean): Detail[] {
  const { status, items, diagnostics = [], diffs = [] } = event;
  const faults = diagnostics.flatMap((diagnostic) => lines(formatDiagnostic(diagnostic)));
  const told = (item: ItemReport): Detail[] => {
    const inner = outcome(item, event.module, whole);
    if (item.status === 'ok' && inner.length === 0 && !whole) return [];
    if (item.status === 'skipped' && !whole) return [];
    return [{ text: `${item.status}: ${oneLine(item.label)}` }, ...inner.map(indented)];
  };
  const own = faults.length > 0 ? { ...event, reason: undefined } : event;
  const all: Detail[] = [
    ...(items?.length ? items.flatMap(told) : outcome(own, event.module, whole)),
    ...faults,
    ...diffs.flatMap(diffLines),
    ...(status === 'failed' && faults.length === 0 ? [{ text: `at ${place(event.at)}`, tone: 'quiet' } as const] : []),
  ];
  return whole || (event.module === 'debug' && status !== 'failed') ? all : all.map(withoutMiddle);
}

/** A progress bar or a minified file is one line, of which both ends may matter. */
function withoutMiddle(detail: Detail): Detail {
  const { text } = detail;
  const left = text.length - LINE_LENGTH;
  if (left <= 100) return detail;
  const gap = ` … ${counted(left, 'character')} left out (-v shows them) … `;
  return { ...detail, text: printable(text.slice(0, LINE_LENGTH / 2) + gap + text.slice(-LINE_LENGTH / 2)) };
}

export function plainDetails(event: TaskEvent, whole: boolean = false): string {
  return detailsOf(event, whole)
    .map(({ text }) => text)
    .join('\n');
}

export function place(at: Position): string {
  return oneLine(formatPosition({ ...at, file: shortPath(at.file) }));
}

function outcome({ status, reason, result }: Omit<ItemReport, 'label'>, module: string, whole: boolean): Detail[] {
  const why = reason === undefined ? [] : lines(reason);
  if (!result || status === 'skipped') return why;
  if (module === 'debug' && status !== 'failed')
    return result.msg === undefined
      ? fields(result, TOLD_ELSEWHERE)
      : lines(isLines(result.msg) ? result.msg.join('\n') : spelt(result.msg));
  if (status !== 'failed') return [...why, ...fields(result, [...TOLD_ELSEWHERE, ...(reason ? ['msg'] : [])])];
  const { cmd, assertion, stdout, stderr } = result;
  const command = Array.isArray(cmd) ? commandLine(cmd.map(spelt)) : cmd;
  const stream = (name: string, text: Value | undefined): Detail[] =>
    typeof text === 'string' && text.trim() && !reason?.includes(text.trim()) ? quoted(name, text, whole) : [];
  return [
    ...why,
    ...(command ? labelled('command', spelt(command)) : []),
    ...(assertion === undefined ? [] : labelled('assertion', spelt(assertion))),
    ...stream('stdout', stdout),
    ...stream('stderr', stderr),
    ...(whole
      ? fields(result, [...TOLD_ELSEWHERE, 'msg', 'cmd', 'assertion', 'stdout', 'stderr', 'start', 'end', 'delta'])
      : []),
  ];
}

function fields(result: Dict, omitted: readonly string[]): Detail[] {
  return Object.entries(result).flatMap(([key, value]) => (omitted.includes(key) ? [] : labelled(key, spelt(value))));
}

function isLines(value: Value): value is string[] {
  return Array.isArray(value) && value.length > 0 && value.every((item) => typeof item === 'string');
}

function spelt(value: Value): string {
  if (typeof value === 'string') return value;
  if (typeof value !== 'object' || value === null || 'toJSON' in value) return String(value);
  const compact = JSON.stringify(value);
  return compact.length <= 80 ? compact : JSON.stringify(value, undefined, 2);
}

function labelled(label: string, text: string): Detail[] {
  const all = lines(text);
  if (all.length === 1) return [{ text: `${oneLine(label)}: ${all[0]?.text}`.trimEnd() }];
  return [{ text: `${oneLine(label)}:` }, ...all.map(indented)];
}

function quoted(name: string, text: string, whole: boolean): Detail[] {
  const all = lines(text);
  const left = whole ? 0 : Math.max(0, all.length - LAST_LINES);
  const heading = left > 0 ? `${name}, without its first ${counted(left, 'line')} (-v shows them):` : `${name}:`;
  return [{ text: heading }, ...all.slice(left).map(({ text: line }) => ({ text: `| ${line}` }))];
}

function lines(text: string): Detail[] {
  return printable(text.trimEnd().replaceAll('\r\n', '\n'))
    .split('\n')
    .map((line) => ({ text: line }));
}

function indented(detail: Detail): Detail {
  return { ...detail, text: `  ${detail.text}` };
}

function diffLines({ path = '', before, after }: Diff): Detail[] {
  if (before === after) return [];
  const signed = (sign: string, text: string): string[] =>
    text
      ? text
          .replace(/\n$/, '')
          .split('\n')
          .map((line) => sign + line)
      : [];
  const hunks = structuredPatch('', '', before, after, '', '', { context: 3, maxEditLength: MAX_EDITS })?.hunks;
  const body = hunks?.flatMap((hunk) => [
    `@@ -${hunk.oldLines && hunk.oldStart},${hunk.oldLines} +${hunk.newLines && hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]) ?? [...signed('-', before), ...signed('+', after)];
  const tones: Record<string, Detail['tone']> = { '+': 'added', '-': 'removed', '@': 'quiet' };
  return [
    { text: `--- ${oneLine(path)}`.trimEnd(), tone: 'quiet' },
    ...body.map((line) => ({ text: printable(line), tone: tones[line.charAt(0)] })),
  ];
}
