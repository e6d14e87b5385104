// For a command that asks something: its answer alone, and whatever stood in the way.
import { formatDiagnostic } from '../document/print.js';
import { inertInLogs, printable } from '../document/safe-text.js';
import type { Dict } from '../document/value.js';
import type { RunEvent } from '../run/events.js';
import { jsonLine } from './json.js';
import { groupBy, hostList, isFailure } from './words.js';

type Remark = { readonly host: string | null; readonly message: string };

export interface AnswerOptions {
  readonly json: boolean;
  write(text: string): void;
  /** For the warnings and the failures that go with a text. */
  writeAside(text: string): void;
}

/** As JSON it is one object: the answer's data, with `warnings` and `errors`. */
export function answerReport({ json, write, writeAside }: AnswerOptions): (event: RunEvent) => void {
  const [warnings, errors]: [Remark[], Remark[]] = [[], []];
  let answer: { lines: readonly string[]; data: Dict } = { lines: [], data: {} };
  const said = (kind: string, remarks: readonly Remark[]): string[] =>
    groupBy(remarks, ({ message }) => message).map((group) => {
      const hosts = hostList(group.flatMap(({ host }) => host ?? []));
      return `${kind}: ${hosts && `${hosts}: `}${group[0].message}`;
    });
  const text = (lines: readonly string[]): string => inertInLogs(lines.map((line) => `${printable(line)}\n`).join(''));
  return (event) => {
    if (event.type === 'answer') answer = event;
    else if (event.type === 'warning') {
      const { host = null, message, at, fix } = event;
      const whole =
        host || !at
          ? [message, fix ?? []].flat().join('\n')
          : formatDiagnostic({ severity: 'warning', message, at, fix }).replace(' warning:', '');
      warnings.push({ host, message: whole });
    } else if (event.type === 'task' && isFailure(event)) {
      errors.push({
        host: event.host,
        message: event.diagnostics?.map((each) => formatDiagnostic(each)).join('\n') || (event.reason ?? event.task),
      });
    } else if (event.type === 'recap' && json) write(jsonLine({ ...answer.data, warnings, errors }));
    else if (event.type === 'recap') {
      writeAside(text([...said('warning', warnings), ...said('error', errors)]));
      write(text(answer.lines));
    }
  };
}
