import type { Context, Plan, Result } from '../module.js';
import { TaskFailure } from '../module.js';
import { type Edit, type EditedFile, planEdit } from './edit.js';
import { writeArguments } from './write.js';

/** What the modules that edit a text file share. */
export const editArguments = {
  path: { type: 'str', required: true, aliases: ['dest', 'destfile', 'name'], description: 'The file on the host.' },
  encoding: { type: 'str', default: 'utf-8', description: 'The encoding of the file.' },
  ...writeArguments,
} as const;

/** A text file as lines that keep their ends. New lines end as the file's own do. */
export class Lines {
  all: string[];
  readonly end: string;
  private readonly bom: string;

  constructor(text: string) {
    this.bom = text.startsWith('\ufeff') ? '\ufeff' : '';
    this.all = text.slice(this.bom.length).match(/[^\n]*\n|[^\n]+/g) ?? [];
    this.end = isCrlf(text) ? '\r\n' : '\n';
  }

  /** `text` as whole lines of this file. */
  terminated(text: string, end: string = this.end): string {
    const whole = text.endsWith('\n') ? text : `${text}\n`;
    return end === '\n' ? whole : whole.replace(/\r?\n/g, end);
  }

  insert(index: number, text: string): void {
    const before = this.all[index - 1];
    if (before !== undefined && !before.endsWith('\n')) this.all[index - 1] = before + this.end;
    this.all.splice(index, 0, this.terminated(text));
  }

  keep(test: (line: string) => boolean): void {
    this.all = this.all.filter(test);
  }

  /** The index of the last line that passes the test, or of the first; -1 if none does. */
  find(test: (line: string) => boolean, first = false): number {
    return first ? this.all.findIndex(test) : this.all.findLastIndex(test);
  }

  toString(): string {
    return this.bom + this.all.join('');
  }
}

export function isCrlf(text: string): boolean {
  return text.includes('\r\n') && !/(?<!\r)\n/.test(text);
}

export function bare(line: string): string {
  return line.replace(/\r?\n$/, '');
}

/** Searches one line. `$` matches before a CRLF too. */
export function searchLine(pattern: RegExp, line: string): RegExpExecArray | null {
  return (line.endsWith('\r\n') ? pattern.exec(`${bare(line)}\n`) : null) ?? pattern.exec(line);
}

export function missingFile(path: string): TaskFailure {
  return new TaskFailure(`Destination ${path} does not exist !`, { rc: 257 });
}

/** `planEdit` with the messages of Ansible's editing modules. `backupKey` is the return value that names a backup. */
export async function planLineEdit(
  context: Context,
  file: EditedFile,
  edit: Edit,
  backupKey = 'backup_file',
): Promise<Plan> {
  const plan = await planEdit(context, file, edit);
  const { result, apply } = plan;
  const onlyAttributes = result.changed && !result.msg;
  return {
    ...plan,
    result: onlyAttributes ? { ...result, msg: 'ownership, perms or SE linux context changed' } : result,
    apply:
      apply &&
      (async (host): Promise<Result> => {
        const { backup_file, ...rest } = (await apply(host)) ?? {};
        return backup_file === undefined ? rest : { ...rest, [backupKey]: backup_file };
      }),
  };
}
