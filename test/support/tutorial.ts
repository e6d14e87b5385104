// Follows a tutorial as a reader would: runs each line of its `sh` blocks, and makes the edits of its `yaml` blocks.
import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parse, stringify } from 'yaml';
import { merged } from '../../src/cluster/plan/merge.js';
import { commandLine } from '../../src/transport/script.js';
import { findProgram } from './programs.js';

export interface Reader {
  /** The working folder, and the environment that `readerAt` made. */
  cwd: string;
  env: Record<string, string>;
  /** The machines that stand for 192.0.2.10 and so on. Nothing else in a tutorial is changed. */
  addresses: string[];
  /** Stops before the first line or block that has this text. */
  until?: string;
  after?: (command: string, output: string) => void;
}

/** A home folder with this SSH config and these host keys, and `tsplay` on the PATH. Returns its environment. */
export function readerAt(home: string, tsplay: string[], sshConfig: string, knownHosts: string) {
  const [bin, config, known] = ['bin', '.ssh/config', '.ssh/known_hosts'].map((path) => join(home, path));
  for (const folder of ['bin', '.ssh']) mkdirSync(join(home, folder), { recursive: true });
  writeFileSync(config, `${sshConfig}\nHost *\nUserKnownHostsFile ${known}\nIdentityAgent none\n`);
  writeFileSync(known, knownHosts);
  // ssh takes its home from the user database, and not from HOME.
  const programs = { tsplay, ssh: [String(findProgram('ssh')), '-n', '-F', config] };
  for (const [name, words] of Object.entries(programs))
    writeFileSync(join(bin, name), `#!/bin/sh\nexec ${commandLine(words)} "$@"\n`, { mode: 0o755 });
  return { HOME: home, PATH: `${bin}:${process.env.PATH}` };
}

/** Returns what each command printed. A line may end in "# exit code N". */
export async function follow(page: string, { cwd, env, addresses, until, after }: Reader): Promise<string[]> {
  const text = readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), 'utf8').replace(
    /\b192\.0\.2\.(\d+)/g,
    (_, last) => addresses[last - 10] ?? expect.unreachable(`no machine stands for 192.0.2.${last}`),
  );
  const steps = [...text.matchAll(/^```(sh|yaml)\n(.*?)\n```/gms)].flatMap(([, language, body = '']) =>
    language === 'sh' ? body.split('\n') : [body],
  );
  const outputs: string[] = [];
  for (const step of steps) {
    if (until && step.includes(until)) return outputs;
    const [, file] = /^# (\S+\.yaml)\n/.exec(step) ?? [];
    if (file) {
      const edited = stringify(merged(parse(readFileSync(join(cwd, file), 'utf8')), parse(step)));
      expect(edited, 'an example address, which must never be connected to').not.toContain('192.0.2.');
      writeFileSync(join(cwd, file), edited);
      continue;
    }
    const [code, output] = await new Promise<[unknown, string]>((resolve) =>
      execFile('sh', ['-c', step], { cwd, env: { ...process.env, ...env } }, (error, stdout, stderr) =>
        resolve([error?.code ?? 0, stdout + stderr]),
      ).stdin?.end(),
    );
    after?.(step, output);
    expect(code, `${step}\n${output}`).toBe(Number(/# exit code (\d+)$/.exec(step)?.[1] ?? 0));
    outputs.push(output);
  }
  expect(until, 'the step to stop at').toBeUndefined();
  return outputs;
}
