import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { packageRoot } from '../../src/playbook/bundled.js';
import { workspace } from '../support/cli.js';
import { localHosts, playOf } from '../support/play.js';
import { findProgram } from '../support/programs.js';

const folder = join(packageRoot, 'examples/ci');
const example = (name: string) => parse(readFileSync(join(folder, name), 'utf8'));
const lastRun = (job) => job.steps.findLast(({ run }) => run).run;

const actionlint = ['.cache/actionlint/bin/actionlint'].find(existsSync) ?? findProgram('actionlint');

test.skipIf(!actionlint)('actionlint passes the example workflows and our own', () => {
  const examples = readdirSync(folder).flatMap((name) => (name.startsWith('github-') ? join(folder, name) : []));
  const own = readdirSync(join(packageRoot, '.github/workflows')).map((name) =>
    join(packageRoot, '.github/workflows', name),
  );
  expect(spawnSync(actionlint, [...examples, ...own], { encoding: 'utf8' })).toMatchObject({ status: 0, stdout: '' });
});

const gitlab = example('gitlab-ci.yaml');
const [, , job] = example('indexed-job.yaml').spec.template.spec.containers[0].command;

// The drift jobs need a cluster: see tutorials.test.ts.
test.each([
  ['GitHub add-node', lastRun(example('github-add-node.yaml').jobs['add-node']), 0, 'on 4 hosts: 4 changed'],
  ['GitHub shards', lastRun(example('github-shards.yaml').jobs.site), 0, ' changed.'],
  ['GitLab add-node', gitlab['add-node'].script.join('\n'), 0, 'on 4 hosts: 4 changed'],
  ['GitLab shards', gitlab.site.script.join('\n'), 0, ' changed.'],
  ['the Indexed Job', job.replaceAll('$$', '$'), 0, ' changed.'],
])('the script of %s runs, with a small playbook on local hosts', (_name, script, status, said) => {
  const playbook = playOf('- copy: { content: x, dest: "{{ dir }}/{{ inventory_hostname }}" }');
  const cwd = workspace({
    'inventory.ini': localHosts(4),
    'playbooks/add-node.yaml': playbook,
    'site.yaml': playbook,
    key: '',
    'node_modules/.bin/tsplay': `#!/bin/sh\nexec "${process.execPath}" "$TSPLAY_TEST_CLI" "$@"\n`,
  });
  chmodSync(join(cwd, 'node_modules/.bin/tsplay'), 0o755);
  const given = {
    SSH_KEY: 'key',
    RUNNER_TEMP: cwd,
    SHARD: '1/4',
    CI_NODE_INDEX: '1',
    CI_NODE_TOTAL: '4',
    JOB_COMPLETION_INDEX: '0',
  };
  const env = { ...process.env, ...given, GITHUB_STEP_SUMMARY: '' };
  expect(spawnSync('sh', ['-ec', script], { cwd, env, encoding: 'utf8' })).toMatchObject({
    status,
    stdout: expect.stringContaining(said),
  });
});
