// The real apt-get and dpkg-query, on a database and a repository in a folder. apt-get only rehearses.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Asker } from '../../../src/cluster/observe/answers.js';
import { MANAGERS, type Manager } from '../../../src/cluster/upkeep/patch/managers.js';
import { survey } from '../../../src/cluster/upkeep/patch/survey.js';
import { workspace } from '../../support/cli.js';

const apt = MANAGERS.Debian as Manager;

const stanza = (text: string, last: string): string => {
  const [, name, version, more = ''] = /^(\S+) (\S+) ?(.*)$/.exec(text) ?? [];
  return `Package: ${name}\nVersion: ${version}\nArchitecture: all\nMaintainer: t\nDescription: t\n${more && `${more}\n`}${last}\n\n`;
};

/** A package is "NAME VERSION", and then maybe one more field. kubelet owns /usr/bin/env, which stands for its program. */
function hostWith(installed: string[], offered: string[], files: Record<string, string> = {}): Asker {
  const status = (each: string): string => (each.startsWith('broken ') ? 'half-configured' : 'installed');
  const root = workspace({
    'dpkg/status': installed.map((each) => stanza(each, `Status: install ok ${status(each)}`)).join(''),
    'dpkg/updates/.keep': '',
    ...Object.fromEntries(installed.map((each) => [`dpkg/info/${each.split(' ')[0]}.list`, '/.\n'])),
    'dpkg/info/kubelet.list': '/usr/bin/env\n',
    'repository/Packages': offered.map((each) => stanza(each, 'Filename: ./x.deb\nSize: 1')).join(''),
    'var/lib/apt/lists/partial/.keep': '',
    'var/cache/apt/archives/partial/.keep': '',
    'etc/apt/preferences.d/.keep': '',
    'etc/apt/apt.conf.d/.keep': '',
    ...files,
  });
  const env = { ...process.env, DPKG_ADMINDIR: join(root, 'dpkg'), APT_CONFIG: join(root, 'apt.conf') };
  const run = (script: string) => spawnSync('sh', ['-c', script], { env, cwd: root });
  const setUp =
    run(`echo "Dir \\"$PWD\\"; Dir::State::status \\"$PWD/dpkg/status\\"; APT::Sandbox::User root;" >apt.conf
    echo "deb [trusted=yes] file:$PWD/repository ./" >etc/apt/sources.list; apt-get -qq update`);
  expect(setUp.status, String(setUp.stderr)).toBe(0);
  return {
    probe: async ({ text }) => {
      const { status: rc, stdout, stderr } = run(text);
      return { rc: rc ?? 1, stdout, stderr };
    },
  };
}

const look = async (host: Asker, patterns: string[] = []) => {
  const found = await survey(host, apt, ['env', '/no/such/program'], patterns);
  const spelt = (list: typeof found.held) => list.map(({ name, version }) => `${name} ${version}`).sort();
  return { held: spelt(found.held), updates: spelt(found.updates), leftOut: spelt(found.leftOut) };
};

describe.skipIf(spawnSync('apt-get', ['--version']).status !== 0)('apt', () => {
  test("keeps the program's package, and what needs a newer one, and removes nothing", async () => {
    const host = hostWith(
      ['kubelet 1.34.3-1.1', 'plugin 1', 'tool 1:1.0~a+b', 'greedy 1', 'victim 1', 'meta 1'],
      [
        'kubelet 1.34.4-1.1',
        'plugin 2 Depends: kubelet (>= 1.34.4)',
        'tool 1:2.0~a+b',
        'greedy 2 Conflicts: victim',
        'meta 2 Depends: linux-image-7',
        'linux-image-7 7',
      ],
    );
    expect(await look(host)).toEqual({
      held: ['kubelet 1.34.3-1.1'],
      updates: ['linux-image-7 7', 'meta 2', 'tool 1:2.0~a+b'],
      leftOut: ['greedy 2', 'kubelet 1.34.4-1.1', 'plugin 2'],
    });
  });

  test("holds against the operator's pins, and otherwise follows them", async () => {
    const pin = (name: string, version: string) => `Package: ${name}\nPin: version ${version}\nPin-Priority: 1002\n\n`;
    const host = hostWith(
      ['kubelet 1', 'nvidia-driver 1', 'pinned 1', 'tool 1'],
      ['kubelet 2', 'nvidia-driver 2', 'pinned 2', 'tool 2'],
      {
        'etc/apt/preferences': pin('pinned', '1') + pin('nvidia-driver', '2'),
        'etc/apt/preferences.d/kubelet': pin('kubelet', '2'),
      },
    );
    expect((await look(host, ['nvidia-*'])).updates).toEqual(['tool 2']);
  });

  test('has nothing to do on a host that is up to date, unless a package was left half configured', async () => {
    expect((await look(hostWith(['kubelet 1'], ['kubelet 1']))).updates).toEqual([]);
    expect((await look(hostWith(['kubelet 1', 'broken 3'], ['broken 3']))).updates).toEqual(['broken 3']);
  });

  test('an answer that is a failure is an error, not "no updates"', async () => {
    const host = hostWith(['kubelet 1', 'tool 1 Depends: gone'], []);
    await expect(look(host)).rejects.toThrow(/could not read the updates: E: /);
  });
});
