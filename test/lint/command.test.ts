import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../src/playbook/bundled.js';
import { tsplay, workspace } from '../support/cli.js';
import { playOf } from '../support/play.js';
import { certsBeforeDirectories, configInsideVersionGate, onlyOnInstall } from '../support/upstream-faults.js';

const FAULTY = playOf(`
- copy: { content: x, dest: /srv/b/a }
- { name: "Make\\n::error::it \\e[2J 100%", file: { path: /srv/b, state: directory } }`);

const objects = (stdout: string) =>
  stdout
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line));

test('a finding has its place, reason and fix in every format, and exits 1', async () => {
  const cwd = workspace({ 'a,b.yaml': FAULTY });
  const [text, json, github] = await Promise.all(
    ['text', 'json', 'github'].map((format) => tsplay(['lint', 'a,b.yaml', '--output', format], { cwd })),
  );
  const message = '/srv/b/a is written before "Make ::error::it \\x1b[2J 100%" creates /srv/b';
  expect([text.code, json.code, github.code]).toEqual([1, 1, 1]);
  expect(text.stdout).toContain(`a,b.yaml:4:31: error: ${message} [missing-parent-directory]\n`);
  expect(text.stdout).toContain('Move that task before this one.');
  expect(objects(json.stdout)).toMatchObject([
    {
      rule: 'missing-parent-directory',
      file: 'a,b.yaml',
      line: 4,
      column: 31,
      message: expect.stringContaining('before'),
    },
  ]);
  expect(github.stdout).toMatch(
    /^::error file=a%2Cb\.yaml,line=4,col=31,title=missing-parent-directory::.*Make%0A::error::it \\x1b\[2J 100%25.*\n$/,
  );
});

test.each([
  ['nothing.yaml', /there is no playbook "nothing.yaml"/],
  ['empty', /empty is not a role/],
])('%s is refused', async (target, message) => {
  const result = await tsplay(['lint', target], { cwd: workspace({ 'empty/notes.txt': '' }) });
  expect(result).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
});

test('the inventory that ansible.cfg names need not exist', async () => {
  const cwd = workspace({ 'ansible.cfg': '[defaults]\ninventory = hosts.yml\n', 'play.yaml': playOf('- debug:') });
  expect(await tsplay(['lint', 'play.yaml'], { cwd })).toEqual({ code: 0, stdout: 'No findings.\n', stderr: '' });
});

test('the bundled playbooks and roles are clean', async () => {
  const playbooks = readdirSync(join(packageRoot, 'playbooks')).map((name) => `playbooks/${name}`);
  const result = await tsplay(['lint', ...playbooks, join(packageRoot, 'roles')], { cwd: workspace() });
  expect(result).toEqual({ code: 0, stdout: 'No findings.\n', stderr: '' });
});

const folderOnlyOnInstall = onlyOnInstall('Create the directories', 'Create a directory for each registry');
const withoutNotify = (text: string) => text.replaceAll(/^ *notify: Restart containerd\n/gm, '');
const noRestart = {
  'roles/containerd/tasks/config.yaml': withoutNotify,
  'roles/containerd/tasks/unit.yaml': withoutNotify,
};

test.each([
  ['certificates before their folder', certsBeforeDirectories, 'missing-parent-directory', ['certs.d']],
  ['folders only on an install', folderOnlyOnInstall, 'missing-parent-directory', ['certs.d']],
  ['config inside the version gate', configInsideVersionGate, 'config-inside-version-gate', ['config.toml', 'certs.d']],

  ['config without a restart', noRestart, 'config-without-restart', ['config.toml', 'containerd.service']],
])('%s is caught in a copy of the bundled roles', async (_name, edits, rule, paths) => {
  const cwd = workspace();
  for (const folder of ['playbooks', 'roles'])
    cpSync(join(packageRoot, folder), join(cwd, folder), { recursive: true });
  for (const [file, edit] of Object.entries(edits))
    writeFileSync(join(cwd, file), edit(readFileSync(join(cwd, file), 'utf8')));
  const { code, stdout } = await tsplay(['lint', 'playbooks/add-node.yaml', '--output', 'json'], { cwd });
  expect(code).toBe(1);
  for (const path of paths)
    expect(objects(stdout)).toContainEqual(expect.objectContaining({ rule, message: expect.stringContaining(path) }));
});
