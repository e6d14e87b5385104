import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { tsplay, workspace } from '../support/cli.js';
import { jsonEvents, playOf, project } from '../support/play.js';
import { findProgram } from '../support/programs.js';
import { sampleProject } from './sample.js';

const CONTROL = /[^\P{Cc}\n\t]/u;

describe('a run off a terminal', () => {
  const cwd = sampleProject();
  let stdout: string;
  beforeAll(async () => {
    const args = [
      'run',
      'play.yaml',
      '--diff',
      '-bl',
      'web',
      '-e',
      'db_password=never-read',
      '-e',
      'ansible_become=false',
    ];
    ({ stdout } = await tsplay(args, { cwd, env: { GITHUB_STEP_SUMMARY: join(cwd, 'summary.md') } }));
  });

  test('gives a skipped role one line, with the reason', () => {
    expect(stdout.split('\n').filter((line) => line.includes('os: '))).toEqual([
      'skipped  os: 40 tasks, "Step 1" to "Step 40"  (h1, h2, h3) h1 is a member, and likewise for the others',
    ]);
    expect(stdout).toContain("skipped  Break  (h2) the condition is false: inventory_hostname != 'h2'");
  });

  test('groups hosts that fail alike, with the command, its stderr and the position', () => {
    expect(stdout).toMatch(
      /^failed {3}Break {2}\(h1, h3\).*\n +the command exited with status 3\n +command: printf .*\n +stderr:\n( +\| .*\n)+ +at play\.yaml:8:5\n/m,
    );
    expect(stdout).toMatch(/^ignored {2}Allowed {2}\(h1, h2, h3\)/m);
  });

  test('shows diffs', () => {
    expect(stdout).toMatch(/h1\.conf\n +@@ -1,1 \+1,1 @@\n +-old\n +\+new <b>\n/);
  });

  test('ends with the counts, the slowest tasks and a retry that keeps the flags and no secret', () => {
    expect(stdout).toContain('h1  ok=1   changed=1   skipped=40  failed=1   unreachable=0   ignored=1');
    expect(stdout).toMatch(/Slowest tasks\n(.*\n)*.* Break {2}\(h[13]\)/);
    expect(stdout).toMatch(/To retry\n {2}tsplay run play\.yaml -D -b -e '\*+' -e ansible_become=false -l h1,h3\n$/);
  });

  test('holds nothing that a terminal or a CI runner would obey', () => {
    expect(stdout).not.toMatch(CONTROL);
    expect(stdout).not.toMatch(/^\s*::|##\[/m);
    expect(stdout).toContain('::error::said');
    expect(stdout).toContain('\\x1b[2J\\x0d\\x01');
  });

  test("writes GitHub's step summary, with names as text and output in a fence that it cannot close", () => {
    const summary = readFileSync(join(cwd, 'summary.md'), 'utf8');
    expect(summary).toContain('| h1, h3 | 1 | 1 | 40 | 1 | 0 |');
    expect(summary).toMatch(/### Failed\n\n\*\*Break\*\* \(h1, h3\)\n\n````text\n/);
    expect(summary).toContain('**&#60;img src=x');
    expect(summary).not.toContain('never-read');
  });
});

test('JSON lines keep the text of a host, without the characters that a runner would obey', async () => {
  const { stdout } = await tsplay(['run', 'play.yaml', '--output', 'json', '-l', 'h1'], { cwd: sampleProject() });
  expect(stdout).not.toContain('##[');
  expect(jsonEvents(stdout).task('Break').result.stderr).toContain('##[error]c\x1b[2J');
});

test('a drift check exits 3, and its JUnit report fails the tasks that would change', async () => {
  const { dir, read } = project(
    playOf('- { name: A, copy: { content: x, dest: "{{ dir }}/a" } }\n- { name: A, debug: }'),
  );
  const args = ['run', 'play.yaml', '--check', '--diff', '--fail-on-change', '--junit', 'out/junit.xml'];
  const { code, stdout } = await tsplay(args, { cwd: dir });
  expect(code).toBe(3);
  expect(stdout).toContain('on 1 host: 1 would change.');
  expect(read('out/junit.xml')).toMatch(
    /tests="2" failures="1".*<failure message="it would change">.*\+x.*name="A \(2\)"/s,
  );
});

test.each([
  [['--junit', '.'], /cannot write \.: it is a folder/],
  [['--report', 'play.yaml/r.html'], /cannot write play\.yaml\/r\.html/],
  [['--report', 'play.yaml'], /play\.yaml exists and is not a report/],
  [['--report', 'r', '--junit', './r'], /both name/],
])('%j is refused before the run', async (flags, message) => {
  const playbook = playOf('- copy: { content: x, dest: "{{ dir }}/a" }');
  const { dir, read } = project(playbook);
  expect(await tsplay(['run', 'play.yaml', ...flags], { cwd: dir })).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(message),
  });
  expect(existsSync(join(dir, 'a'))).toBe(false);
  expect(read('play.yaml')).toBe(playbook);
});

test('a report that cannot be written after all fails the run', async () => {
  const { dir } = project(playOf('- file: { path: "{{ dir }}/out", state: absent }'));
  const { code, stderr } = await tsplay(['run', 'play.yaml', '--report', 'out/r.html'], { cwd: dir });
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringContaining('cannot write out/r.html') });
});

test.skipIf(!findProgram('script') || process.platform !== 'linux')(
  'a terminal gets the live view, and colour unless NO_COLOR is set',
  () => {
    const cwd = workspace({ 'play.yaml': '- { hosts: localhost, gather_facts: false, tasks: [command: sleep 0.3] }' });
    const onTerminal = (NO_COLOR: string) =>
      spawnSync('script', ['-qec', '"$NODE" "$TSPLAY_TEST_CLI" run play.yaml', '/dev/null'], {
        cwd,
        encoding: 'utf8',
        env: {
          ...process.env,
          NODE: process.execPath,
          SHELL: '/bin/sh',
          TERM: 'xterm',
          CI: '',
          GITHUB_STEP_SUMMARY: '',
          NO_COLOR,
        },
      }).stdout;
    expect(onTerminal('')).toContain('\x1b[33mchanged');
    const plain = onTerminal('1');
    expect(plain).toContain('\x1b[J');
    expect(plain.split('\x1b[').filter((code) => /^[\d;]+m/.test(code))).toEqual([]);
  },
);
