import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, symlinkSync } from 'node:fs';
import { type AddressInfo, connect as connectTcp, createServer, type Server } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { waitFor } from '../../../src/modules/commands/wait-for.js';
import { waitForConnection } from '../../../src/modules/commands/wait-for-connection.js';
import { connect } from '../../../src/transport/connect.js';
import { runModule } from '../../support/module.js';
import { folder } from '../files/hosts.js';

async function listen(): Promise<{ server: Server; port: number }> {
  const server = createServer((socket) =>
    socket
      .on('error', () => {})
      .resume()
      .write('SSH-2.0-Test_7\r\n'),
  );
  onTestFinished(() => void server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { server, port: (server.address() as AddressInfo).port };
}

/** An environment whose only programs are these busybox applets. */
function only(...applets: string[]): Record<string, string> {
  const bin = folder();
  const busybox = execFileSync('sh', ['-c', 'command -v busybox']).toString().trim();
  for (const applet of applets) symlinkSync(busybox, join(bin, applet));
  return { PATH: bin };
}

describe.each([
  ['bash', undefined],
  ['only nc', only('nc', 'sleep', 'timeout')],
  ['neither bash nor nc', only('cat')],
])('on a host with %s', (_, env) => {
  test('an open port is told from a closed one', async () => {
    const { server, port } = await listen();
    expect((await runModule(waitFor, { port }, { env })).result).toMatchObject({
      changed: false,
      port,
      state: 'started',
    });
    expect((await runModule(waitFor, { port, state: 'stopped', timeout: 0 }, { env })).result.failed).toBe(true);
    server.close();
    expect((await runModule(waitFor, { port, state: 'stopped' }, { env })).result.failed).toBeUndefined();
    expect((await runModule(waitFor, { port, timeout: 0 }, { env })).result.msg).toBe(
      `Timeout when waiting for 127.0.0.1:${port}`,
    );
  });
});

test('what a port sends is searched', async () => {
  const { port } = await listen();
  const { result } = await runModule(waitFor, { port, search_regex: 'Test_(?P<version>\\d)' });
  expect(result).toMatchObject({ match_groups: ['7'], match_groupdict: { version: '7' } });
});

test('a port is drained only once its connections are gone or excluded', async () => {
  const { port } = await listen();
  const client = connectTcp({ port, host: '127.0.0.1', localAddress: '127.0.0.9' });
  await once(client, 'data');
  const args = { port, state: 'drained', timeout: 0 };
  expect((await runModule(waitFor, args)).result.failed).toBe(true);
  expect((await runModule(waitFor, { ...args, exclude_hosts: '127.0.0.9' })).result.failed).toBeUndefined();
  client.resetAndDestroy();
  expect((await runModule(waitFor, { ...args, timeout: 60 })).result.failed).toBeUndefined();
});

test('text that comes into a file later is found', async () => {
  const path = join(folder({ log: 'starting\n' }), 'log');
  expect((await runModule(waitFor, { path, search_regex: '^ready$', timeout: 0, msg: 'not yet' })).result.msg).toBe(
    'not yet',
  );
  const waiting = runModule(waitFor, { path, search_regex: '^ready$' });
  setTimeout(() => appendFileSync(path, 'ready\nserving\n'), 150);
  expect((await waiting).result.failed).toBeUndefined();
});

test('wait_for_connection fails with the reason if the host never answers', async () => {
  const { server, port } = await listen();
  server.close();
  const connection = connect({ kind: 'ssh', address: '127.0.0.1', port, connectTimeoutMs: 500 }, { warn: () => {} });
  const { result } = await runModule(waitForConnection, { timeout: 0, connect_timeout: 60 }, { connection });
  await connection.close();
  expect(result.msg).toMatch(/could not be reached within 0 s: .*refused/i);
});
