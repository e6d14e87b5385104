import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { afterAll, describe, expect, it } from 'vitest';
import { getUrl } from '../../../src/modules/files/get-url.js';
import { uri } from '../../../src/modules/files/uri.js';
import { sh } from '../../../src/transport/script.js';
import { busybox, folder, gnu, testHost, tree } from './hosts.js';

const SUM = createHash('sha256').update('payload').digest('hex');
const PASSWORD = `pass "word\\ ${process.pid}`;
let commandLines = '';

const server = createServer(async (request, response) => {
  const { url = '', method, headers } = request;
  const body = await text(request);
  if (url === '/tool') response.writeHead(headers['if-modified-since'] ? 304 : 200).end('payload');
  else if (url === '/always') response.end('payload');
  else if (url === '/moved') response.writeHead(302, { location: '/always' }).end();
  else if (url === '/sums') response.end(`${'0'.repeat(64)}  other\n${SUM} *./tool\n`);
  else if (url === '/cut') response.writeHead(200, { 'content-length': 99 }).write('pay', () => response.destroy());
  else if (url === '/private') {
    commandLines = readdirSync('/proc').map(commandLine).join('\n');
    const allowed = headers.authorization === `Basic ${Buffer.from(`me:${PASSWORD}`).toString('base64')}`;
    response.writeHead(allowed ? 200 : 401, { 'www-authenticate': 'Basic realm="test"' }).end(headers['x-token']);
  } else if (url === '/echo') {
    response.writeHead(201, { 'content-type': 'application/json', 'set-cookie': 'id=7; Path=/', failed: 'yes' });
    response.end(JSON.stringify({ method, body, type: headers['content-type'] }));
  } else response.writeHead(404).end('gone');
});
await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
afterAll(() => void server.close());
const base = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
const options = { env: { no_proxy: '127.0.0.1' } };

function commandLine(pid: string): string {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
  } catch {
    return '';
  }
}

const tools = folder();
for (const tool of 'wget mktemp stat cat cp mv rm mkdir chmod chown chgrp sync date sed grep tail sha1sum sha256sum'.split(
  ' ',
)) {
  symlinkSync(execFileSync('which', [tool]).toString().trim(), `${tools}/${tool}`);
}
const curl = { ...gnu, name: 'curl' };
const wget = testHost('wget', (script) => sh`PATH=${tools}; ${script}`);

describe.each([curl, wget, busybox])('get_url with $name', ({ run, converge }) => {
  it('checks the sum, and then needs no download', async () => {
    const d = folder();
    await converge(
      d,
      getUrl,
      { url: `${base}/moved`, dest: `${d}/a`, checksum: `sha256:${SUM}`, mode: '0755' },
      options,
    );
    await converge(d, getUrl, { url: `${base}/tool`, dest: d, checksum: `sha256:${base}/sums` }, options);
    expect(tree(d)).toEqual({ a: '755 payload', tool: '644 payload' });
  });

  it.each(['tool', 'always'])('reports no change when /%s is the same', async (name) => {
    const d = folder({ a: 'payload' });
    for (const check of [true, false]) {
      const { result } = await run(getUrl, { url: `${base}/${name}`, dest: `${d}/a` }, { ...options, check });
      expect(result).toMatchObject({ changed: false, status_code: name === 'tool' ? 304 : 200 });
    }
  });

  it.each([
    ['always', /did not match/],
    ['missing', /404/],
    ['cut', /could not download/],
  ])('keeps the old file when /%s goes wrong', async (name, message) => {
    const d = folder({ a: 'old' });
    const checksum = name === 'always' ? `sha256:${'0'.repeat(64)}` : '';
    expect((await run(getUrl, { url: `${base}/${name}`, dest: `${d}/a`, checksum }, options)).result.msg).toMatch(
      message,
    );
    expect(tree(d)).toEqual({ a: '644 old' });
  });

  it('reads a file URL', async () => {
    const d = folder({ 'a b': 'payload' });
    await converge(d, getUrl, { url: `file://${d}/a%20b`, dest: `${d}/c`, checksum: `sha256:${SUM}` });
  });
});

describe.each([curl, wget])('with $name', ({ run }) => {
  it('keeps the password and headers off the process list', async () => {
    const d = folder();
    const token = `token-${process.pid}`;
    const args = {
      url: `${base}/private`,
      dest: `${d}/a`,
      url_username: 'me',
      url_password: PASSWORD,
      headers: { 'X-Token': token },
    };
    expect((await run(getUrl, args, options)).result).toMatchObject({ changed: true });
    expect(tree(d)).toEqual({ a: `644 ${token}` });
    expect(commandLines).toContain('.tsplay-');
    expect([PASSWORD, token].filter((secret) => commandLines.includes(secret))).toEqual([]);
  });

  it('uri sends JSON and reads the answer', async () => {
    const args = { url: `${base}/echo`, method: 'put', body: { a: [1] }, body_format: 'json', status_code: 201 };
    const { result } = await run(uri, args, options);
    expect(result).toMatchObject({ changed: false, status: 201, cookies: { id: '7' } });
    expect(result.json).toEqual({ method: 'PUT', body: '{"a": [1]}', type: 'application/json' });
    expect(result.failed).toBeUndefined();
  });

  it('uri fails on another status, with the answer', async () => {
    const { result } = await run(uri, { url: `${base}/missing`, return_content: true }, options);
    expect(result).toMatchObject({ failed: true, status: 404, content: 'gone' });
    const moved = await run(uri, { url: `${base}/moved`, follow_redirects: 'none', status_code: 302 }, options);
    expect(moved.result).toMatchObject({
      status: 302,
      redirected: false,
      location: expect.stringMatching(/\/always$/),
    });
  });
});

it("does not give a password to BusyBox's wget", async () => {
  const args = { url: `${base}/private`, dest: folder(), url_username: 'me', url_password: PASSWORD };
  expect((await busybox.run(getUrl, args, options)).result.msg).toMatch(/install curl/);
});
