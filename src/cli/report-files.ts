import {
  appendFileSync,
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, resolve } from 'node:path';
import { inputError } from '../document/diagnostic.js';
import { fileError } from '../document/read.js';
import { htmlReport } from '../report/html/page.js';
import { junitReport } from '../report/junit.js';
import { type RunRecord, recorder } from '../report/record.js';
import { stepSummary } from '../report/step-summary.js';
import type { RunEvent } from '../run/events.js';
import { printDiagnostics } from './diagnostics.js';

interface Paths {
  readonly junit?: string;
  readonly html?: string;
  readonly summary?: string;
}

/** Makes sure now that each file can be written, and writes them when the run has ended. */
export function openReportFiles(
  { junit, html, summary }: Paths,
  run: Parameters<typeof recorder>[0],
): { onEvent(event: RunEvent): void; written(): boolean } {
  if (junit !== undefined && html !== undefined && resolve(junit) === resolve(html))
    throw inputError(`--junit and --report both name ${junit}`, undefined, 'Give each a file of its own.');
  const wanted: [string | undefined, (record: RunRecord) => string][] = [
    [junit, junitReport],
    [html, htmlReport],
  ];
  const files = wanted.flatMap(([path, render]) => (path === undefined ? [] : [{ path, render }]));
  for (const { path } of files) checkWritable(path);
  // If this run is killed, the last run's report must not pass for its own.
  for (const { path } of files) if (existsSync(path)) writeFileSync(path, '');
  let written = true;
  const attempt = (path: string, save: () => void): boolean => {
    try {
      save();
      return true;
    } catch (error) {
      printDiagnostics(fileError('write', path, error).diagnostics);
      return false;
    }
  };
  const onEvent = recorder(run, (record) => {
    for (const { path, render } of files) written = attempt(path, () => writeFileSync(path, render(record))) && written;
    if (summary !== undefined) attempt(summary, () => appendFileSync(summary, stepSummary(record)));
  });
  return { onEvent, written: () => written };
}

function checkWritable(path: string): void {
  if (path === '') throw inputError('the name of a report file is empty');
  const existed = existsSync(path);
  let foreign = false;
  try {
    mkdirSync(dirname(path), { recursive: true });
    const descriptor = openSync(path, 'a+');
    const head = Buffer.alloc(64);
    const size = statSync(path).isFile() ? readSync(descriptor, head, 0, head.length, 0) : 0;
    closeSync(descriptor);
    foreign = /^[^<]/.test(head.toString('utf8', 0, size).trim());
    if (!existed) rmSync(path);
  } catch (error) {
    throw fileError('write', path, error);
  }
  if (foreign)
    throw inputError(`${path} exists and is not a report, so it is not overwritten`, undefined, 'Choose another name.');
}
