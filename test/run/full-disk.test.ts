import { afterAll, expect, test } from 'vitest';
import { workspace } from '../support/cli.js';
import { playOf } from '../support/play.js';
import { remoteProject } from '../support/remote.js';
import { isRoot, startSshd } from '../support/sshd.js';

// Only root can mount the small disk, which only the server sees.
const disk = workspace();
const sshd = isRoot ? await startSshd({ hosts: 1, mounts: `mount -t tmpfs -o size=64k tmpfs ${disk}` }) : undefined;
afterAll(() => sshd?.stop());

test.skipIf(!isRoot).each([
  ['a large file', `copy: { src: big, dest: ${disk}/config }`],
  ['a small file', `copy: { content: new, dest: ${disk}/config }`],
  ['an edit', `lineinfile: { path: ${disk}/config, line: more }`],
])('on a full disk, %s fails and leaves the old one whole', async (_, write) => {
  const tasks = `
- shell: 'cd ${disk}; rm -f *; echo old > config; cat /dev/zero > filler; true'
- { name: write, ${write}, ignore_errors: true }
- { name: look, shell: 'cd ${disk}; ls -A; cat config' }`;
  const { task } = await remoteProject(playOf(tasks), [sshd.hostVars(1)], { 'files/big': 'x'.repeat(500_000) }).play({
    verbosity: 1,
  });
  expect(task('write')).toMatchObject({ status: 'failed', reason: expect.stringMatching(/No space left/) });
  expect(task('look').result.stdout_lines).toEqual(['config', 'filler', 'old']);
});
