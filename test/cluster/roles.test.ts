// These only load the bundled roles. None of them runs.
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DISTRIBUTIONS } from '../../src/cluster/distributions.js';
import { TABLE } from '../../src/cluster/settings/table.js';
import { load } from '../../src/load/prepare.js';
import { packageRoot } from '../../src/playbook/bundled.js';
import { roleOf, stepsOf, tasksIn } from '../../src/playbook/walk.js';
import { RELEASE } from '../lab/release.js';
import { tsplay, workspace } from '../support/cli.js';

const git = (...args: string[]): string => execFileSync('git', args, { cwd: packageRoot, encoding: 'utf8' });
const hasRelease = spawnSync('git', ['cat-file', '-e', RELEASE], { cwd: packageRoot }).status === 0;

/** The place of each task, after checking that the playbook loads. */
async function tasksOf(text: string, files: Record<string, string> = {}): Promise<string[]> {
  const folder = workspace({ 'site.yaml': text, ...files });
  const { playbook, resolver } = await load({ playbook: join(folder, 'site.yaml') });
  expect(resolver.loader.problems.all).toEqual([]);
  const tasks = playbook.plays.flatMap(stepsOf).filter(({ kind }) => kind === 'task');
  return tasks.map(({ at }) => `${relative(at.file.startsWith(folder) ? folder : packageRoot, at.file)}:${at.line}`);
}

const importing = (name: string, tasks_from = 'main'): string =>
  JSON.stringify([{ hosts: 'all', tasks: [{ import_role: { name, tasks_from } }] }]);

test.each([...new Set(Object.values(DISTRIBUTIONS).map(({ steps }) => steps))])(
  '%s offers every operation',
  async (steps) => {
    for (const operation of ['install', 'configure', 'init', 'join', 'upgrade', 'leave_etcd', 'reset'])
      expect(await tasksOf(importing('kubernetes', `${steps}/${operation}`))).toContainEqual(
        expect.stringContaining(`/${steps}/`),
      );
  },
);

test.each(['add-node', 'create-cluster'])(
  '%s reads the cluster first, and configures the OS only where the plan says so',
  async (name) => {
    const { playbook } = await load({ playbook: join(packageRoot, 'playbooks', `${name}.yaml`) });
    const tasks = playbook.plays.slice(-1).flatMap(({ body }) => tasksIn(body));
    const configuring = tasks.filter((task) => roleOf(task)?.name === 'configure_os');
    expect(tasks.slice(0, 3).map(({ module }) => module.name)).toEqual([
      'cluster_ask',
      'cluster_status',
      'node_observe',
    ]);
    expect(new Set(configuring.map(({ settings }) => settings.when[0]?.test.source))).toEqual(
      new Set(['node_plan.os.due']),
    );
  },
);

describe.skipIf(!hasRelease)('what the last release had', () => {
  const list = (folder: string): string[] => git('ls-tree', '--name-only', `${RELEASE}:${folder}`).trim().split('\n');

  test('every role name still loads', async () => {
    for (const name of list('roles'))
      expect(await tasksOf(importing(name)), name).toContainEqual(expect.stringMatching(/^roles\//));
  });

  test("a copy of each playbook loads, and reaches today's steps", async () => {
    expect(readdirSync(join(packageRoot, 'playbooks'))).toEqual(expect.arrayContaining(list('playbooks')));
    const copies = Object.fromEntries(
      list('playbooks').map((name) => [name, git('show', `${RELEASE}:playbooks/${name}`)]),
    );
    for (const [name, text] of Object.entries(copies)) {
      // The release had no add-ons.
      const inRoles = (places: string[]): string[] =>
        places.filter((place) => /^roles\/(?!kubernetes\/tasks\/main|addons)/.test(place));
      const today = inRoles(await tasksOf(`- import_playbook: playbooks/${name}`));
      expect(await tasksOf(text, copies), name).toEqual(expect.arrayContaining(today));
    }
  });

  test('every variable in the tables of its manual is a setting', () => {
    const pages = ['roles', 'lifecycle', 'etcd'].map((page) => git('show', `${RELEASE}:docs/${page}.md`)).join('\n');
    const tables = pages.match(/^\| variable \|.*\n(\|.*\n)+/gim) ?? [];
    const names = tables
      .flatMap((table) => table.match(/^\| `[^|]*/gm) ?? [])
      .flatMap((cell) => cell.match(/\w+/g) ?? []);
    expect(names.length).toBeGreaterThan(60);
    expect(names.filter((name) => !(name in TABLE))).toEqual([]);
  });
});

describe("a user's own role", () => {
  const OWN = '- { name: My own step, debug: }';
  const listed = (files: Record<string, string>) =>
    tsplay(['run', 'playbooks/add-node.yaml', '--list-tasks'], { cwd: workspace(files) });

  test.each<[string, Record<string, string>]>([
    ['configure_os', {}],
    ['kubernetes_binaries', {}],
    ['join', { 'roles/join/meta/main.yaml': 'templating: handlebars' }],
  ])('named %s takes the place of the bundled steps', async (name, more) => {
    const { stdout, stderr } = await listed({ [`roles/${name}/tasks/main.yaml`]: OWN, ...more });
    expect(stdout).toContain('My own step');
    expect(stderr).toContain('is used instead of the bundled role');
  });

  test.each(['cluster', 'etcd', 'preflight'])(
    'named %s is not used by a bundled playbook, which says so',
    async (name) => {
      const { code, stdout, stderr } = await listed({ [`roles/${name}/tasks/main.yaml`]: OWN });
      expect([code, stdout.includes('My own step')]).toEqual([0, false]);
      expect(stderr).toContain(`roles/${name} is not used`);
    },
  );

  test("keeps an old name in the user's own playbook", async () => {
    expect(await tasksOf(importing('preflight'), { 'roles/preflight/tasks/main.yaml': OWN })).toContain(
      'roles/preflight/tasks/main.yaml:1',
    );
  });
});
