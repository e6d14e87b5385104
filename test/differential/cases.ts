// Each file in cases/ maps names to plays. Besides a play's keywords, a case may have:
//   given    files to put in its folder, which its tasks know as `d`
//   setup    shell commands to run in that folder first
//   project  files to put beside the playbook: text, or YAML written in place
//   plays    several plays instead of one
//   hosts    how many hosts it runs on; the default is one
//   args     command-line arguments
//   alone    true if a host fails for good, which would end the playbook for the cases after it
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { isScalar, type Node, parseDocument, stringify, type YAMLMap, type YAMLSeq } from 'yaml';

export interface Case {
  readonly name: string;
  /** Changes when the case does, so that a stale recording is noticed. */
  readonly hash: string;
  readonly given: Readonly<Record<string, string>>;
  readonly setup?: string;
  readonly project: Readonly<Record<string, string>>;
  /** The YAML of each play, without `hosts`. */
  readonly plays: readonly string[];
  readonly hosts: number;
  readonly args: readonly string[];
  readonly alone: boolean;
}

/** What one run did: each host's tasks in order, and the files that it left. */
export interface Observation {
  readonly tasks: Readonly<Record<string, readonly string[]>>;
  readonly files: Readonly<Record<string, string>>;
  readonly exit?: number | null;
}

export interface Recording {
  readonly version: 1;
  readonly ansible: string;
  readonly cases: Record<string, { readonly hash: string; readonly runs: readonly Observation[] }>;
}

export function here(path: string): string {
  return fileURLToPath(new URL(path, import.meta.url));
}

export const SUITES = readdirSync(here('cases')).map((file) => file.replace(/\.yaml$/, ''));

// With this schema every scalar is kept as it was written, `0644` and `yes` among them.
const AS_WRITTEN = { schema: 'failsafe', lineWidth: 0, logLevel: 'error' } as const;

export function readCases(suite: string): Case[] {
  const document = parseDocument(readFileSync(here(`cases/${suite}.yaml`), 'utf8'), AS_WRITTEN);
  if (document.errors[0]) throw document.errors[0];
  return (document.contents as YAMLMap<Node, YAMLMap>).items.map(({ key, value }) => {
    const play = value as YAMLMap;
    const take = <T>(name: string): T | undefined => {
      const found = play.get(name);
      play.delete(name);
      return found as T | undefined;
    };
    const files = (name: string): Record<string, string> =>
      Object.fromEntries(
        (take<YAMLMap>(name)?.items ?? []).map((file) => [
          String(file.key),
          isScalar(file.value) ? String(file.value.value) : stringify(file.value, AS_WRITTEN),
        ]),
      );
    const args = take<string>('args')?.split(' ') ?? [];
    const parts = {
      given: files('given'),
      setup: take<string>('setup'),
      project: files('project'),
      hosts: Number(take('hosts') ?? 1),
      args,
      alone: take('alone') === 'true' || args.length > 0,
      plays: (take<YAMLSeq<YAMLMap>>('plays')?.items ?? [play]).map((each) => {
        each.flow = false;
        return stringify(each, AS_WRITTEN);
      }),
    };
    return {
      name: String(key),
      hash: createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 12),
      ...parts,
    };
  });
}

export function readRecording(suite: string): Recording | undefined {
  const file = here(`recorded/${suite}.json`);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

/** Cases that can share one playbook. */
export function batches(cases: readonly Case[]): Case[][] {
  const alone = cases.filter((each) => each.alone).map((each) => [each]);
  return [cases.filter((each) => !each.alone), ...alone].filter((batch) => batch.length > 0);
}
