import { shortPath } from '../document/print.js';
import { escapeMarkup, oneLine } from '../document/safe-text.js';
import { plainDetails } from './details.js';
import type { RecordedTask, RunRecord } from './record.js';
import { groupBy, taskTitle, verdict } from './words.js';

interface Case {
  readonly host: string;
  readonly name: string;
  readonly kind?: 'failure' | 'error' | 'skipped';
  readonly message?: string;
  readonly text?: string;
  readonly task?: RecordedTask;
}

type Attributes = Record<string, string | number | undefined>;

/** One suite for each host, and one case for each of its tasks. */
export function junitReport(record: RunRecord): string {
  const { tasks, notes, differences, recap, failOnChange } = record;
  const cases: Case[] = [
    ...tasks.map((task) => caseOf(task, record)),
    ...notes.flatMap((note): Case[] => {
      if (note.type !== 'owed') return [];
      const kind = failOnChange && note.state !== 'dropped' ? 'failure' : undefined;
      return [{ host: note.host, name: `Owed: ${note.handler}`, kind, message: note.message, text: note.message }];
    }),
    ...differences.map(({ host, component, key, running, declared, action }): Case => {
      const message = `running ${JSON.stringify(running)}, declared ${JSON.stringify(declared)}`;
      const kind = failOnChange ? 'failure' : undefined;
      return { host, name: `Differs: ${component} ${key}`, kind, message, text: `${message}\n${action}` };
    }),
    ...recap.unfinished.map(
      (host): Case => ({ host, name: 'The rest of the run', kind: 'error', message: 'the run was stopped first' }),
    ),
  ];
  const suites = groupBy(cases, ({ host }) => host).map((group) => {
    const time = seconds(group.reduce((sum, { task }) => sum + (task?.durationMs ?? 0), 0));
    const timestamp = record.started.toISOString().slice(0, 19);
    const seen = new Map<string, number>();
    const body = group.map((each) => {
      // CI systems take two cases of one name for the same test, and show only one.
      const nth = (seen.get(each.name) ?? 0) + 1;
      seen.set(each.name, nth);
      return caseElement(nth > 1 ? { ...each, name: `${each.name} (${nth})` } : each);
    });
    return element('testsuite', { name: group[0].host, ...totals(group), time, timestamp }, `\n${body.join('\n')}\n`);
  });
  const attributes = { name: record.playbook, ...totals(cases), time: seconds(recap.durationMs) };
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element('testsuites', attributes, `\n${suites.join('\n')}\n`)}\n`;
}

function caseOf(task: RecordedTask, { failOnChange, recap }: RunRecord): Case {
  const base = { host: task.host, name: taskTitle(task), task, message: task.reason, text: plainDetails(task, false) };
  switch (verdict(task)) {
    case 'failed':
      return { ...base, kind: 'failure' };
    case 'unreachable':
      return { ...base, kind: 'error' };
    case 'skipped':
      return { ...base, kind: 'skipped', text: '' };
    case 'changed':
      return failOnChange
        ? { ...base, kind: 'failure', message: recap.check ? 'it would change' : 'it changed' }
        : base;
    default:
      return base;
  }
}

function caseElement({ host, name, kind, message = '', text = '', task }: Case): string {
  const output = text && element('system-out', {}, escapeMarkup(text));
  const where = task && { file: shortPath(task.at.file), line: task.at.line };
  const attributes = { classname: host, name, time: seconds(task?.durationMs ?? 0), ...where };
  return `  ${element('testcase', attributes, kind ? element(kind, { message }, escapeMarkup(text)) : output)}`;
}

function totals(cases: readonly Case[]): Attributes {
  const count = (wanted: Case['kind']): number => cases.filter(({ kind }) => kind === wanted).length;
  return { tests: cases.length, failures: count('failure'), errors: count('error'), skipped: count('skipped') };
}

function seconds(ms: number): string {
  return (ms / 1000).toFixed(3);
}

function element(name: string, attributes: Attributes, content: string): string {
  const pairs = Object.entries(attributes).map(([key, value]) => ` ${key}="${escapeMarkup(oneLine(String(value)))}"`);
  return `<${name}${pairs.join('')}${content ? `>${content}</${name}>` : '/>'}`;
}
