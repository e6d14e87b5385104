import { oneLine, shorten } from '../document/safe-text.js';
import { plainDetails } from './details.js';
import type { RecordedTask, RunRecord } from './record.js';
import { conclusion, groupBy, hostList, impersonal, isFailure, STATUSES, taskTitle } from './words.js';

/** GitHub drops a summary of more than 1 MiB whole. */
const MAX_SECTION = 60_000;
const MAX_DETAILS = 8000;

/** Markdown for the page of a GitHub Actions job. */
export function stepSummary({ playbook, tasks, notes, recap, retry }: RunRecord): string {
  const rows = groupBy(Object.entries(recap.hosts), ([, counts]) => JSON.stringify(counts)).map((group) => {
    const cells = [text(hostList(group.map(([host]) => host))), ...STATUSES.map((status) => group[0][1][status])];
    return `| ${cells.join(' | ')} |`;
  });
  const said = groupBy(notes, ({ message }) => message).map((group) => {
    const hosts = hostList(group.flatMap(({ host }) => host ?? []));
    return `- ${group[0].type}: ${text(group[0].message)}${hosts && ` (${text(hosts)})`}`;
  });
  const changed = tasks.filter(({ status }) => status === 'changed');
  const parts = [
    `## tsplay: ${text(playbook)}`,
    conclusion(recap),
    [`| hosts | ${STATUSES.join(' | ')} |`, `|---|${'--:|'.repeat(STATUSES.length)}`, ...within(rows)].join('\n'),
    ...section('Failed', entries(tasks.filter(isFailure), impersonal)),
    ...section(
      recap.check ? 'Would change' : 'Changed',
      entries(changed, (details) => details),
    ),
    ...section('Notes', said),
    ...section('To retry', retry === undefined ? [] : [fenced(retry, 'sh')]),
  ];
  return `${parts.join('\n\n')}\n\n`;
}

function entries(tasks: readonly RecordedTask[], comparable: (details: string, host: string) => string): string[] {
  const told = tasks.map((task) => ({ task, details: plainDetails(task) }));
  return groupBy(told, ({ task, details }) => `${task.step} ${comparable(details, task.host)}`).map((group) => {
    const [{ task, details }] = group;
    const heading = `**${text(taskTitle(task))}** (${text(hostList(group.map((each) => each.task.host)))})`;
    return details ? `${heading}\n\n${fenced(shorten(details, MAX_DETAILS), task.diffs ? 'diff' : 'text')}` : heading;
  });
}

function section(heading: string, parts: readonly string[]): string[] {
  return parts.length > 0 ? [`### ${heading}`, ...within(parts)] : [];
}

function within(parts: readonly string[]): string[] {
  let size = 0;
  const kept = parts.filter((part) => {
    size += part.length;
    return size <= MAX_SECTION;
  });
  return kept.length < parts.length ? [...kept, `${parts.length - kept.length} more are in the log.`] : kept;
}

function text(words: string): string {
  return oneLine(words).replace(/[\\`*_[\]<>&|~#@$!]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function fenced(content: string, language: string): string {
  const longest = (content.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${content}\n${fence}`;
}
