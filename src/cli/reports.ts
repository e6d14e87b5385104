import { type Command, Option } from 'commander';
import { jsonReport } from '../report/json.js';
import { textReport } from '../report/text.js';
import type { RunEvent } from '../run/events.js';
import type { Prepared } from '../run/prepare.js';

export interface ReportOptions {
  readonly output?: 'text' | 'json';
}

export function addReportOptions(command: Command): Command {
  return command.addOption(
    new Option('--output <format>', 'json prints one object per line').choices(['text', 'json']),
  );
}

export function openReports(options: ReportOptions, _prepared: Prepared): { onEvent(event: RunEvent): void } {
  const write = (text: string): void => void process.stdout.write(text);
  return { onEvent: options.output === 'json' ? jsonReport(write) : textReport(write) };
}
