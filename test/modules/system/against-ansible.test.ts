import { execFile, execFileSync } from 'node:child_process';
import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, describe, expect, test } from 'vitest';
import type { Dict } from '../../../src/document/value.js';
import { commandModules } from '../../../src/modules/commands/index.js';
import type { Module, Result } from '../../../src/modules/module.js';
import { systemModules } from '../../../src/modules/system/index.js';
import { setup } from '../../../src/modules/system/setup.js';
import { ansibleBin } from '../../support/ansible.js';
import { runModule } from '../../support/module.js';
import { findProgram } from '../../support/programs.js';
import { busybox, folder, tree } from '../files/hosts.js';

// Facts belong to the machine, so they cannot be recorded: the real Ansible runs here, once, and takes the other cases along.

const COMMAND = 'changed failed rc cmd stdout stdout_lines stderr_lines';
const job = { cron_file: 'HERE/jobs', user: 'root' };
const repo = { reposdir: 'HERE', file: 'repos', description: 'Some', baseurl: ['file:///a', 'file:///b'] };

/** Module, arguments, and the keys of the result to compare. They run in order, in the folder HERE. */
const CASES: [string, Dict, string][] = [
  [
    'command',
    { cmd: `printf '[%s]' a"b c"'d' "" \\ x "\\a\\"" $WHO \${WHO}s '$WHO' $UNSET \${UNSET} ~/x a~ # *` },
    COMMAND,
  ],
  ['command', { cmd: 'no-such-program' }, 'changed failed rc'],
  ['command', { cmd: 'cat', stdin: 'a\n\n', strip_empty_ends: false }, COMMAND],
  ['command', { cmd: 'false', chdir: 'HERE', creates: 'fact?' }, COMMAND],
  ['shell', { cmd: 'pwd; echo oops >&2\nexit 3', chdir: 'HERE' }, COMMAND],
  ['script', { cmd: 'HERE/facts/run.fact', removes: 'HERE/nothing' }, 'changed skipped'],
  ['getent', { database: 'passwd', key: 'root' }, 'ansible_facts'],
  ['cron', { ...job, name: 'one', job: 'true', hour: 3, disabled: true }, 'changed jobs envs'],
  ['cron', { ...job, name: 'PATH', job: '/bin', env: true }, 'changed jobs envs'],
  ['yum_repository', { ...repo, name: 'one', gpgcheck: true, exclude: ['a', 'b'] }, 'changed repo state'],
];

const FILES = { 'facts/ini.fact': '[Part]\nKey = a b\n', 'facts/run.fact': '#!/bin/sh\necho \'{"n": [1]}\'\n' };
// Ansible wants a crontab program to exist even when it edits only a file.
const bin = folder();
symlinkSync('/bin/false', join(bin, 'crontab'));
const env = { WHO: 'a b', PATH: `${process.env.PATH}:${bin}` };

function prepare(): { here: string; cases: typeof CASES } {
  const here = folder(FILES);
  execFileSync('chmod', ['+x', join(here, 'facts/run.fact')]);
  const all = [...CASES, ['setup', { fact_path: 'HERE/facts' }, '']];
  return { here, cases: JSON.parse(JSON.stringify(all).replaceAll('HERE', here)) };
}

interface Outcome {
  results: Result[];
  files: Record<string, string>;
}

function outcome(here: string, results: unknown): Outcome {
  return { results: JSON.parse(JSON.stringify(results).replaceAll(here, 'HERE')), files: tree(here) };
}

async function withAnsible(): Promise<Outcome> {
  const { here, cases } = prepare();
  const work = folder();
  const tasks = cases.map(([name, args], index) => ({ [name]: args, register: `r${index}`, ignore_errors: true }));
  // For localhost, Ansible would take the Python that runs it, and report that among the facts.
  const vars = { ansible_python_interpreter: findProgram('python3') };
  const save = {
    copy: { dest: join(work, 'results'), content: `{{ [${cases.map((_, index) => `r${index}`)}] | to_json }}` },
  };
  writeFileSync(
    join(work, 'play.yaml'),
    JSON.stringify([{ hosts: 'localhost', gather_facts: false, environment: env, vars, tasks: [...tasks, save] }]),
  );
  const settings = { LC_ALL: 'C.UTF-8', ANSIBLE_HOME: work, ANSIBLE_REMOTE_TMP: work, ANSIBLE_PIPELINING: '1' };
  await promisify(execFile)(ansibleBin('ansible-playbook'), ['play.yaml'], {
    cwd: work,
    env: { ...process.env, ...settings },
  });
  return outcome(here, JSON.parse(readFileSync(join(work, 'results'), 'utf8')));
}

async function withTsplay(): Promise<Outcome> {
  const { here, cases } = prepare();
  const results = [];
  for (const [name, args] of cases) {
    const module = [...commandModules, ...systemModules].find((one) => one.name === name) as Module;
    results.push({ failed: false, ...(await runModule(module, args, { env })).result });
  }
  return outcome(here, results);
}

let [theirs, ours] = [] as Outcome[] as [Outcome, Outcome];
beforeAll(async () => {
  [theirs, ours] = await Promise.all([withAnsible(), withTsplay()]);
});

test.each(CASES.map((one, index) => [...one, index] as const))(
  '%s %j returns what Ansible does',
  (_, __, keys, index) => {
    const pick = (result: Result | undefined) => Object.fromEntries(keys.split(' ').map((key) => [key, result?.[key]]));
    expect(pick(ours.results[index])).toEqual(pick(theirs.results[index]));
  },
);

test('the files that they wrote are the same', () => {
  expect(ours.files).toEqual(theirs.files);
});

describe('facts', () => {
  const facts = ({ results }: Outcome): Dict => results.at(-1)?.ansible_facts as Dict;
  /** What moves between two looks, and what depends on how this machine is nested in others or wraps its Python. */
  const UNSTEADY = /free|used|available|cached|uptime|loadavg|date_time|^ansible_env$|virtualization|^executable$/;

  /** Our values, each with Ansible's at the same place. Ansible has more keys. */
  function pairs(mine: unknown, other: unknown, path: string): [string, unknown, unknown][] {
    if (typeof mine !== 'object' || mine === null) return [[path, mine, other]];
    const order = (list: unknown) =>
      [list].flat().toSorted((a, b) => String((a as Dict)?.mount ?? a).localeCompare(String((b as Dict)?.mount ?? b)));
    const [left, right] = (Array.isArray(mine) ? [order(mine), order(other)] : [mine, other ?? {}]) as [Dict, Dict];
    const inner = Object.keys(left).flatMap((key) =>
      UNSTEADY.test(key) ? [] : pairs(left[key], right[key], `${path}.${key}`),
    );
    return Array.isArray(mine) ? [[`${path}.length`, left.length, right.length], ...inner] : inner;
  }

  test("have Ansible's values", () => {
    const all = pairs(facts(ours), facts(theirs), 'facts');
    expect(all.filter(([, mine, other]) => mine !== other)).toEqual([]);
    expect(all.length).toBeGreaterThan(100);
  });

  test('are the same on a host with only BusyBox', async () => {
    const { result } = await busybox.run(setup, {});
    const differing = pairs(result.ansible_facts, facts(ours), 'facts').filter(([, mine, other]) => mine !== other);
    // The full name comes from getent, which BusyBox lacks.
    expect(differing.filter(([path]) => !/fqdn|domain|lsb/.test(path))).toEqual([]);
  });

  test('lack only what the manual says', () => {
    const missing = Object.keys(facts(theirs)).filter((name) => !(name in facts(ours)));
    const stated =
      /python|distribution_file|capabilities|lvm|device_links|iscsi|fibre|hostnqn|is_chroot|locally_reachable|form_factor/;
    expect(missing.filter((name) => !stated.test(name))).toEqual([]);
  });

  test('that move have the same form', () => {
    const form = (all: Dict) =>
      JSON.stringify(Object.entries({ ...(all.ansible_date_time as Dict), tz_dst: '', weekday: '' }).sort()).replace(
        /\d/g,
        '0',
      );
    expect(form(facts(ours))).toBe(form(facts(theirs)));
    expect(facts(ours).ansible_env).toMatchObject(env);
  });

  test('take one round trip, and can be narrowed', async () => {
    expect(await runModule(setup, {})).toMatchObject({ probes: 1, runs: 0 });
    const names = async (args: Dict) => Object.keys((await runModule(setup, args)).result.ansible_facts as Dict);
    expect(await names({ filter: ['ansible_os_*', 'kernel'] })).toEqual(['ansible_kernel', 'ansible_os_family']);
    expect(await names({ gather_subset: '!all,!min,dns' })).toEqual(['ansible_dns', 'gather_subset', 'module_setup']);
    expect(await names({ gather_subset: '!all' })).not.toContain('ansible_mounts');
    expect((await runModule(setup, { gather_subset: 'netwrok' })).result.msg).toContain('Did you mean "network"?');
  });
});
