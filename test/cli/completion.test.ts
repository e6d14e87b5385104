import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tsplay, workspace } from '../support/cli.js';
import { findProgram } from '../support/programs.js';

const cwd = workspace({
  tsplay: `#!/bin/sh\nexec "${process.execPath}" "$TSPLAY_TEST_CLI" "$@"\n`,
  'playbooks/added.yaml': '',
});
chmodSync(join(cwd, 'tsplay'), 0o755);

test.each([
  ['li', ['lint']],
  ['run --fail', ['--fail-on-change']],
  ['vault enc', ['encrypt', 'encrypt-string']],
  ['run playbooks/add', ['playbooks/added.yaml', 'playbooks/add-node.yaml']],
  ['run -i ', []],
])('"tsplay %s" completes to %j', async (line, words) => {
  const { stdout } = await tsplay(['complete', '--', ...line.split(' ')], { cwd });
  expect(stdout.split('\n').filter(Boolean)).toEqual(words);
});

const COMPLETE = {
  bash: `eval "$(tsplay completion bash)"; COMP_WORDS=(tsplay graph --format ''); COMP_CWORD=3; _tsplay; echo "\${COMPREPLY[*]}"`,
  zsh: `compdef() { :; }; compadd() { echo \${(P)2}; }; eval "$(tsplay completion zsh)"; words=(tsplay graph --format ''); CURRENT=4; _tsplay`,
  fish: 'tsplay completion fish | source; complete -C "tsplay graph --format "',
};

for (const [shell, script] of Object.entries(COMPLETE)) {
  test.skipIf(!findProgram(shell))(`the script for ${shell} offers a flag's choices`, () => {
    const env = { ...process.env, HOME: cwd, PATH: `${cwd}:${process.env.PATH}` };
    const offered = execFileSync(shell, ['-c', script], { cwd, env, encoding: 'utf8' });
    expect(offered.trim().split(/\s+/).sort()).toEqual(['dot', 'mermaid', 'svg', 'text']);
  });
}
