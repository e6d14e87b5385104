// The real playbooks, against recorded members whose curl is told that the registry refuses the login.
import { afterEach, expect, test } from 'vitest';
import { tsplay, workspace } from '../../support/cli.js';
import { startRecordedHosts } from '../../support/recorded-hosts.js';
import { cluster, machine } from '../adopt/machines.js';

const REFUSAL = { rc: 0, out: '401\nWww-Authenticate: Basic realm="test"\n\n', err: '' };
const registries = [{ host: 'registry.example.test', username: 'pull', password: 'not-the-password' }];

let hosts: Awaited<ReturnType<typeof startRecordedHosts>>;
afterEach(() => hosts?.stop());

/** `asked` says which host was to run what. */
async function run(command: string[], vars: object = {}) {
  const asked: string[] = [];
  hosts = await startRecordedHosts(
    ['node1', 'node2', 'node3'].map((name) => ({
      name,
      host: machine().answers,
      cluster: cluster([{}, {}, {}]).answers,
      runs(request) {
        const isCurl = request.includes('registry.example.test/v2/');
        asked.push(`${name} ${isCurl ? 'curl' : 'something else'}`);
        return isCurl ? REFUSAL : undefined;
      },
    })),
  );
  const cwd = workspace({ 'vars.json': JSON.stringify({ registries, ...vars }) });
  await tsplay(['adopt', `root@127.0.1.1:${hosts.port}`, ...hosts.flags], { cwd });
  return { asked, ...(await tsplay([...command, '-e', '@vars.json'], { cwd })) };
}

const SYNC = ['run', 'playbooks/sync-registries.yaml'];

test.each([[SYNC], [['run', 'playbooks/add-node.yaml']], [['apply', '--yes']]])(
  '%j stops at the first member, with nothing written on any',
  async (command) => {
    const { code, stdout, asked } = await run(command);
    expect([code, asked], stdout).toEqual([2, ['node1 curl', 'node1 curl']]);
    expect(stdout).toContain('https://registry.example.test: it refuses the login of "pull"');
    expect(stdout).not.toContain('not-the-password');
  },
);

test('a check tries no login, and registry_check: false goes straight on to write', async () => {
  expect((await run([...SYNC, '--check'])).asked).toEqual([]);
  hosts.stop();
  expect((await run(SYNC, { registry_check: false })).asked[0]).toBe('node1 something else');
});
