import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createReadStream, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { Dict } from '../../../src/document/value.js';
import { git } from '../../../src/modules/system/git.js';
import { runModule } from '../../support/module.js';
import { folder } from '../files/hosts.js';

const env = {
  GIT_CONFIG_GLOBAL: join(
    folder({ config: '[protocol "file"]\nallow = always\n[user]\nname = t\nemail = t@example.test\n' }),
    'config',
  ),
};

function shell(cwd: string, script: string): string {
  return execFileSync('sh', ['-ec', script], { cwd, env: { ...process.env, ...env }, stdio: 'pipe' })
    .toString()
    .trim();
}

/** A repository whose file says `one` at the tag v1, `two` on main and `three` on the branch next. */
function origin(): { repo: string; dest: string } {
  const repo = folder();
  shell(
    repo,
    `git init -qb main; save() { echo $1 >file; git add .; git commit -qm $1; }
save one; git tag -am v1 v1; save two; git checkout -qb next; save three; git checkout -q main`,
  );
  return { repo, dest: join(folder(), 'deep/er') };
}

async function converge(args: Dict): Promise<string> {
  const check = await runModule(git, args, { env, check: true });
  const { result } = await runModule(git, args, { env });
  expect(result, String(result.msg)).toMatchObject({
    changed: true,
    before: check.result.before,
    after: shell(String(args.dest), 'git rev-parse HEAD'),
  });
  expect(await runModule(git, args, { env })).toMatchObject({ result: { changed: false }, probes: 1, runs: 0 });
  return readFileSync(join(String(args.dest), 'file'), 'utf8').trim();
}

test('a checkout follows the default branch, a tag, a branch and a commit', async () => {
  const args = origin();
  expect(await converge(args)).toBe('two');
  expect(await converge({ ...args, version: 'v1' })).toBe('one');
  expect(await converge({ ...args, version: 'next' })).toBe('three');
  expect(await converge({ ...args, version: shell(args.repo, 'git rev-parse --short main') })).toBe('two');
  expect((await runModule(git, { ...args, version: 'nothing' })).result.msg).toContain(
    'has no branch or tag "nothing"',
  );
});

test('a shallow checkout takes new commits, unless `update` is false', async () => {
  const args = { ...origin(), depth: 1 };
  await converge(args);
  shell(args.repo, 'git merge -q next');
  expect((await runModule(git, { ...args, update: false })).result.changed).toBe(false);
  expect(await converge(args)).toBe('three');
  expect(shell(args.dest, 'git rev-list --count HEAD')).toBe('1');
});

test("local changes are lost only with `force`, and a stranger's folder is refused", async () => {
  const args = origin();
  await converge(args);
  writeFileSync(join(args.dest, 'file'), 'mine');
  expect((await runModule(git, args)).result.msg).toContain('Local modifications exist');
  expect(await converge({ ...args, force: true })).toBe('two');
  expect((await runModule(git, { ...args, dest: folder({ file: 'mine' }) })).result.msg).toContain('is not empty');
});

test('a checkout that was cut off is finished, submodules and all', async () => {
  const args = { ...origin(), dest: folder({ file: 'tw' }) };
  shell(args.repo, `git submodule -q add ${origin().repo} inner; git commit -qm inner`);
  shell(args.dest, 'git init -q');
  await converge(args);
  shell(args.dest, 'git submodule -q deinit inner');
  await converge(args);
  expect(existsSync(join(args.dest, 'inner/file'))).toBe(true);
});

test('a login in the URL is used but not saved', async () => {
  const { repo, dest } = origin();
  shell(repo, 'git update-server-info');
  const server = createServer((request, response) => {
    const file = join(repo, '.git', request.url?.split('?')[0] ?? '');
    if (request.headers.authorization !== `Basic ${btoa('me:p@ss')}`)
      response.writeHead(401, { 'WWW-Authenticate': 'Basic' }).end();
    else if (existsSync(file)) createReadStream(file).pipe(response);
    else response.writeHead(404).end();
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  expect(await converge({ repo: `http://me:p%40ss@${address}/`, dest })).toBe('two');
  expect(shell(dest, 'git remote get-url origin')).toBe(`http://${address}/`);
});
