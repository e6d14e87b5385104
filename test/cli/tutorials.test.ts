// The tutorials and the drift jobs, as far as they only read. The lab's scenario "tutorials" does the rest.
import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { packageRoot } from '../../src/playbook/bundled.js';
import { cluster, machine } from '../cluster/adopt/machines.js';
import { tsplay, workspace } from '../support/cli.js';
import { startRecordedHosts } from '../support/recorded-hosts.js';
import { hostAddress } from '../support/sshd.js';
import { follow, type Reader, readerAt } from '../support/tutorial.js';

let hosts: Awaited<ReturnType<typeof startRecordedHosts>>;
let reader: Reader;

beforeAll(async () => {
  hosts = await startRecordedHosts([
    { name: 'node1', host: machine().answers, cluster: cluster([{}, {}]).answers },
    { name: 'node2', host: machine().answers },
  ]);
  const program = [process.execPath, String(process.env.TSPLAY_TEST_CLI)];
  const config = `Port ${hosts.port}\nIdentityFile ${hosts.privateKeyFile}`;
  const env = readerAt(workspace(), program, config, readFileSync(hosts.knownHostsFile, 'utf8'));
  reader = { cwd: workspace(), env, addresses: [hostAddress(1), hostAddress(2)] };
});
afterAll(() => hosts?.stop());

test('a cluster is adopted with an empty plan, and a new label is drift', async () => {
  await follow('tutorial-add-node', { ...reader, until: 'worker9' });
  const outputs = await follow('tutorial-drift', { ...reader, until: 'tsplay apply' });
  expect(outputs.at(-1)).toContain('example.test/checked');
  expect(readFileSync(join(reader.cwd, 'junit.xml'), 'utf8')).toContain('<failure');
  expect(hosts.requests.filter(({ scripts }) => scripts.length === 0)).toEqual([]);
});

const example = (name: string) => parse(readFileSync(join(packageRoot, 'examples/ci', name), 'utf8'));

test.each([
  ['GitHub', example('github-drift.yaml').jobs.drift.steps.findLast(({ run }) => run).run, 'text'],
  ['GitLab', example('gitlab-ci.yaml').drift.script.join('\n'), 'file'],
])('the drift job for %s fails for that label', async (_, script, secret) => {
  const cwd = workspace({ known_hosts: readFileSync(hosts.knownHostsFile) });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(join(reader.env.HOME, 'bin'), join(cwd, 'node_modules/.bin'));
  for (const name of ['inventory.yaml', 'group_vars']) symlinkSync(join(reader.cwd, name), join(cwd, name));
  const SSH_KEY = secret === 'file' ? hosts.privateKeyFile : readFileSync(hosts.privateKeyFile, 'utf8');
  const env = { ...process.env, ...reader.env, SSH_KEY, RUNNER_TEMP: cwd, GITHUB_STEP_SUMMARY: '' };
  const ended = await new Promise((resolve) =>
    execFile('sh', ['-ec', script], { cwd, env }, (error, stdout, stderr) => resolve([error?.code, stdout + stderr])),
  );
  expect(ended).toEqual([3, expect.stringContaining('example.test/checked')]);
});

test("a new cluster's inventory is sound", async () => {
  const cwd = workspace();
  const outputs = await follow('tutorial-new-cluster', { ...reader, cwd, until: 'tsplay plan' });
  expect(outputs.at(-1)).toMatch(/^ {2}tsplay plan$/m);
  const checked = await tsplay(['run', 'playbooks/apply.yaml', '--syntax-check'], { cwd });
  expect(checked.code, checked.stdout + checked.stderr).toBe(0);
});
