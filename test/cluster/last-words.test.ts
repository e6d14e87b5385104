import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lastWords } from '../../src/cluster/modules/component-wait.js';
import { workspace } from '../support/cli.js';

const probe = async ({ text }) => {
  const { status, stdout, stderr } = spawnSync('sh', ['-c', text]);
  return { rc: status, stdout, stderr };
};

test.each([
  [['Error: unknown flag: --x', 'Usage:', '  kube-apiserver [flags]'], ': Error: unknown flag: --x'],
  [['E0101 00:00:00.1 1 run.go:72] "command failed" err="no \\"policy\\" file"'], ': no "policy" file'],
  [['starting', 'listen tcp: address in use', ''], ': listen tcp: address in use'],
])('the cause in %j is found, though the oldest log has gone and the newest is empty', async (lines, cause) => {
  const folder = workspace({
    '1.log': lines.map((line) => `2027-01-01T00:00:00.1Z stderr F ${line}\n`).join(''),
    '2.log': '',
  });
  expect(
    await lastWords(
      { probe },
      ['0.log', '1.log', '2.log'].map((name) => join(folder, name)),
    ),
  ).toBe(cause);
});
