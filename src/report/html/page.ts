import { createHash } from 'node:crypto';
import { escapeMarkup as text } from '../../document/safe-text.js';
import { criticalPath } from '../critical-path.js';
import { detailsOf, place } from '../details.js';
import type { RecordedTask, RunRecord } from '../record.js';
import {
  conclusion,
  duration,
  type Group,
  groupBy,
  hostList,
  isFailure,
  STATUSES,
  taskTitle,
  verdict,
} from '../words.js';
import { SCRIPT, STYLE } from './assets.js';
import { timeline } from './timeline.js';

const MARKS = { ok: '·', changed: '~', skipped: '–', failed: '✕', unreachable: '?', ignored: '!', rescued: '!' };
const PATH_SHOWN = 15;

/** One page that needs no other file. Its policy lets nothing load, and no script run but its own. */
export function htmlReport(record: RunRecord): string {
  const { playbook, recap, tasks, started, retry } = record;
  const hosts = Object.keys(recap.hosts);
  const steps = groupBy(tasks, ({ step }) => step).sort((a, b) => a[0].startMs - b[0].startMs);
  const path = criticalPath(tasks);
  const hash = createHash('sha256').update(SCRIPT).digest('base64');
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'">
<title>tsplay: ${text(playbook)}</title>
<style>${STYLE}</style>
<h1>${text(playbook)}</h1>
<p>${conclusion(recap)} <span class="quiet">Started ${started.toISOString().slice(0, 19).replace('T', ' ')} UTC.</span></p>
${retry === undefined ? '' : `<p>To retry: <code>${text(retry)}</code></p>`}
${hostTable(record)}
${section('failures', 'Failures', steps.flatMap((step) => outcomes(step.filter(isFailure), true)).join(''))}
${section('notes', 'Notes', notes(record))}
${section('timeline', 'Timeline', timeline(hosts, tasks, new Set(path), recap.durationMs))}
${section('path', 'Critical path', pathTable(path, recap.durationMs))}
${section('tasks', 'Tasks', FILTERS + matrix(hosts, steps))}
<script>${SCRIPT}</script>
</html>
`;
}

const FILTERS = `<p><input id="search" type="search" placeholder="Filter by name" aria-label="Filter by name">
<label><input id="eventful" type="checkbox"> Only changes and failures</label></p>`;

function section(id: string, heading: string, content: string): string {
  return content && `<section id="${id}"><h2>${heading}</h2>\n${content}</section>`;
}

function hostTable({ recap }: RunRecord): string {
  const unfinished = new Set(recap.unfinished);
  const alike = groupBy(Object.entries(recap.hosts), ([host, counts]) =>
    JSON.stringify([counts, unfinished.has(host)]),
  );
  const rows = alike.map((group) => {
    const [[first, counts]] = group;
    const names = text(hostList(group.map(([host]) => host))) + (unfinished.has(first) ? ' <em>not finished</em>' : '');
    const cells = STATUSES.map((status) => `<td class="${counts[status] > 0 ? status : 'quiet'}">${counts[status]}`);
    return `<tr><th scope="row">${names}${cells.join('')}`;
  });
  const heads = STATUSES.map((status) => `<th>${MARKS[status]} ${status}`).join('');
  return `<table id="hosts"><tr><th>${heads}\n${rows.join('\n')}</table>`;
}

function notes(record: RunRecord): string {
  const items = groupBy(record.notes, ({ message }) => message).map((group) => {
    const hosts = hostList(group.flatMap(({ host }) => host ?? []));
    return `<li><b>${group[0].type}</b> ${text(group[0].message)} <span class="quiet">${text(hosts)}</span>`;
  });
  return items.length > 0 ? `<ul>${items.join('\n')}</ul>` : '';
}

/** What a step did, once for each set of hosts that fared alike. */
function outcomes(tasks: readonly RecordedTask[], titled: boolean): string[] {
  const told = tasks.map((task) => {
    const lines = detailsOf(task, task.status === 'failed').map((line) =>
      line.tone ? `<span class="${line.tone}">${text(line.text)}</span>` : text(line.text),
    );
    return { task, lines: lines.join('\n') || text(task.reason ?? '') };
  });
  return groupBy(told, ({ task, lines }) => verdict(task) + lines).map((group) => {
    const [{ task, lines }] = group;
    const hosts = text(hostList(group.map((each) => each.task.host)));
    const heading = `<span class="tag ${verdict(task)}">${verdict(task)}</span> ${titled ? `<b>${text(taskTitle(task))}</b> ` : ''}${hosts}`;
    return `<p>${heading}</p>${lines && `<pre>${lines}</pre>`}`;
  });
}

function pathTable(path: readonly RecordedTask[], total: number): string {
  if (path.length === 0) return '';
  const telling = path.filter(({ durationMs }) => durationMs >= total / 200);
  const longest = new Set(telling.toSorted((a, b) => b.durationMs - a.durationMs).slice(0, PATH_SHOWN));
  const rows = path
    .filter((task) => longest.has(task))
    .map((task) => {
      const share = Math.round((100 * task.durationMs) / total);
      const link = `<a href="#step-${task.step}">${text(taskTitle(task))}</a>`;
      return `<tr><th scope="row">${link}<td>${text(task.host)}<td>${duration(task.startMs)}<td>${duration(task.durationMs)}<td>${share}%`;
    });
  const part = path.length > longest.size ? ` These are the longest ${longest.size} of its ${path.length}.` : '';
  return `<p class="quiet">The chain of tasks that the run waited for, outlined in the timeline.${part}</p>
<table><tr><th><th>host<th>start<th>took<th>of the run\n${rows.join('\n')}</table>`;
}

function matrix(hosts: readonly string[], steps: readonly Group<RecordedTask>[]): string {
  const rows = steps.map((step, index) => {
    const [first] = step;
    const byHost = new Map(groupBy(step, ({ host }) => host).map((group) => [group[0].host, group]));
    const cells = hosts.map((host) => {
      // A step in a looped include runs more than once, and shows the gravest of its outcomes.
      const runs = byHost.get(host) ?? [];
      const task = runs.find(isFailure) ?? runs.find(({ status }) => status === 'changed') ?? runs[0];
      return task ? `<td class="${verdict(task)}">${MARKS[verdict(task)]}` : '<td>';
    });
    const eventful = step.some(({ status }) => status !== 'ok' && status !== 'skipped');
    const slowest = step.reduce((most, { durationMs }) => Math.max(most, durationMs), 0);
    const details = `<details id="step-${first.step}"><summary>${text(taskTitle(first))}</summary>
<p class="quiet">${text(`${first.module} at ${place(first.at)}`)}</p>${outcomes(step, false).join('')}</details>`;
    const play = steps[index - 1]?.[0].play === first.play ? '' : `<tr><th class="play">${text(first.play)}\n`;
    return `${play}<tr class="step${eventful ? ' eventful' : ''}"><th scope="row">${details}<td class="quiet">${duration(slowest)}${cells.join('')}`;
  });
  const heads = hosts.map((host) => `<th class="host"><span>${text(host)}</span>`).join('');
  return `<div class="wide"><table id="matrix"><tr><th><th>${heads}\n${rows.join('\n')}</table></div>`;
}
