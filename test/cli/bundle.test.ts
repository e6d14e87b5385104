import { spawnSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { workspace } from '../support/cli.js';

const WATCH = `const { Script } = require('node:vm');
const run = Script.prototype.runInThisContext;
Script.prototype.runInThisContext = function () {
  console.error(this.cachedDataRejected ? 'compiled' : 'from bytecode');
  return run.call(this);
};`;

test.each([
  ['debug', 1],
  ['node_observe', 2],
])('a play with %s loads %i of the bundles, from their bytecode', (module, count) => {
  const cwd = workspace({ 'watch.cjs': WATCH, 'play.yaml': `- { hosts: localhost, tasks: [{ ${module}: {} }] }` });
  const args = ['--require', './watch.cjs', process.env.TSPLAY_TEST_CLI, 'run', 'play.yaml', '--syntax-check'];

  const { status, stderr } = spawnSync(process.execPath, args, { cwd, encoding: 'utf8' });

  expect([status, stderr]).toEqual([0, 'from bytecode\n'.repeat(count)]);
});
