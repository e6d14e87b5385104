// This machine stands for the node: the check runs only curl, and only against loopback.
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { checkRegistries } from '../../../src/cluster/registry-check/module.js';
import { registryOf } from '../../../src/cluster/settings/registries.js';
import { connect } from '../../../src/transport/connect.js';
import { workspace } from '../../support/cli.js';
import { findProgram } from '../../support/programs.js';
import { freePort } from '../../support/sshd.js';
import {
  authority,
  BEHIND,
  hasRegistry,
  LOGIN,
  startHttpProxy,
  startRegistry,
  startTokenServer,
  stopServers,
} from './servers.js';

describe.skipIf(!hasRegistry)('against docker-registry', () => {
  const [right, other] = [authority(), authority()];
  const client = ({ cert, key }) => ({ client_cert: cert, client_key: key });
  const connection = connect({ kind: 'local', address: 'localhost' }, { warn: () => {} });
  const hosts: Record<string, string> = {};
  let tokens: Record<string, Awaited<ReturnType<typeof startTokenServer>>>;

  beforeAll(async () => {
    tokens = {
      bearer: await startTokenServer(right, right),
      plainTokens: await startTokenServer(right, undefined),
      strangeTokens: await startTokenServer(right, other),
    };
    const kinds = {
      open: { tls: right },
      basic: { tls: right, login: 'basic' },
      mutual: { tls: right, clients: true },
      plain: { login: 'basic' },
      ...Object.fromEntries(Object.entries(tokens).map(([kind, { url }]) => [kind, { tls: right, login: url }])),
    };
    for (const [kind, settings] of Object.entries(kinds)) hosts[kind] = await startRegistry(settings);
    hosts.down = `127.0.0.1:${await freePort()}`;
  });
  afterAll(async () => {
    stopServers();
    await connection.close();
  });

  /** What the task would say: "proved", its warning or its failure. */
  async function check(host: string, more: object, { isComplete = true, proxy = {}, env = {}, url = '' } = {}) {
    const entry = registryOf({ host: hosts[host] ?? host, ...more }, () => undefined);
    const target = { url: url || `${entry.plain_http ? 'http' : 'https'}://${entry.host}/v2/`, entry, isComplete };
    const said: string[] = [];
    const node = { run: (script, options) => connection.run(script, { ...options, env }) };
    await checkRegistries(node, [target], proxy, (message) => said.push(`warning: ${message}`)).then(
      ({ proved }) => said.push(...(proved as string[]).map(() => 'proved')),
      (error) => said.push(`failed: ${error.message}`),
    );
    return said.join('\n');
  }

  const ca = right.ca;
  const wrong = { ...LOGIN, password: 'not-the-password' };

  test.each([
    ['a CA', 'open', { ca }],
    ['a bundle with the CA in it', 'open', { ca: `# C:\\certs\r\n${other.ca}\n${ca}` }],
    ['skip_verify', 'basic', { skip_verify: true, ...LOGIN }],
    ['a Basic login', 'basic', { ca, ...LOGIN }],
    ['a login for a token', 'bearer', { ca, ...LOGIN }],
    ['a login over plain HTTP', 'plain', { plain_http: true, ...LOGIN }],
    ['a client certificate', 'mutual', { ca, ...client(right) }],
    ['a CA alone, where pods bring their own login', 'basic', { ca }],
  ])('proves %s', async (_, host, entry) => {
    expect(await check(host, entry)).toBe('proved');
  });

  test.each([
    ['a wrong CA', 'open', { ca: other.ca }, 'the declared CA does not verify'],
    ['no CA', 'open', {}, 'no CA is declared'],
    ['a wrong password', 'basic', { ca, ...wrong }, 'refuses the login of "pull" (HTTP 401)'],
    ['a wrong password for a token', 'bearer', { ca, ...wrong }, 'refuses the login'],
    ["another CA's client certificate", 'mutual', { ca, ...client(other) }, 'refuses the declared client certificate'],
    ['no client certificate', 'mutual', { ca }, 'wants a client certificate'],
  ])('fails for %s', async (_, host, entry, why) => {
    const said = await check(host, entry);
    expect(said).toMatch(/^failed: .*\n- https:\/\/127.*\n.*registry_check: false/);
    expect(said).toContain(why);
    expect(said).not.toContain(wrong.password);
  });

  test.each([
    ['a registry that is down', 'down', { ca }, 'cannot be reached'],
    ['a login that nobody asks for', 'open', { ca, ...LOGIN }, 'asks for no login'],
    ['HTTPS to a plain port', 'plain', LOGIN, 'cannot be reached'],
    ["a CA that someone else's file may hold", 'open', {}, 'no CA is declared'],
    ["a client certificate that someone else's file may hold", 'mutual', { ca }, 'wants a client certificate'],
  ])('warns of %s', async (_, host, entry, why) => {
    expect(await check(host, entry, { isComplete: false })).toMatch(new RegExp(`^warning: .*not proved.*${why}.*$`));
  });

  test('a refused client certificate is told as such every time, though the registry hangs up at once', async () => {
    const said = await Promise.all(Array.from({ length: 30 }, () => check('mutual', { ca, ...client(other) })));
    expect(said.filter((each) => !each.includes('refuses the declared client certificate'))).toEqual([]);
  });

  test("accepts a registry that the host's own CAs verify, as containerd does", async () => {
    expect(await check('open', { ca: other.ca }, { env: { CURL_CA_BUNDLE: right.path('ca') } })).toBe('proved');
  });

  test('sends no password in the clear, or to a server that it cannot verify', async () => {
    expect(await check('plainTokens', { ca, ...LOGIN })).toMatch(/^warning: .*unencrypted/);
    expect(await check('plain', LOGIN, { url: `http://${hosts.plain}/v2/` })).toMatch(/^warning: .*unencrypted/);
    expect(await check('strangeTokens', { ca, ...LOGIN })).toMatch(/^failed: .*declared CA does not verify/s);
    expect([tokens.plainTokens.heard, tokens.strangeTokens.heard]).toEqual([[], []]);
  });

  test("goes through the node's proxy, and through no other", async () => {
    const { address, heard } = await startHttpProxy();
    const HTTPS_PROXY = `http://site:word@${address}`;
    const behind = hosts.basic.replace('127.0.0.1', BEHIND);
    expect(await check(behind, { ca, ...LOGIN }, { proxy: { HTTPS_PROXY }, env: { no_proxy: '*' } })).toBe('proved');
    expect(await check('basic', { ca, ...LOGIN }, { env: { https_proxy: HTTPS_PROXY } })).toBe('proved');
    expect(heard).toEqual([`${behind} site:word`, `${behind} site:word`]);
  });

  test('keeps secrets off the command line and out of the environment, and leaves no file', async () => {
    const folder = workspace({
      curl: `#!/bin/sh\n{ echo "$@"; env; } >>"$LOG"; pwd >"$LOG.folder"; exec ${findProgram('curl')} "$@"\n`,
    });
    await connection.run({ text: `chmod +x ${folder}/curl` });
    const env = { PATH: `${folder}:${process.env.PATH}`, LOG: join(folder, 'log') };
    expect(await check('basic', { ca, ...LOGIN, ...client(right) }, { env })).toBe('proved');
    expect(readFileSync(env.LOG, 'utf8')).not.toMatch(/Basic|PRIVATE KEY|\$\(c\)/);
    expect(() => readdirSync(readFileSync(`${env.LOG}.folder`, 'utf8').trim())).toThrow(/ENOENT/);
  });

  test('says so on a host without curl', async () => {
    const PATH = join(workspace(), 'bin');
    mkdirSync(PATH);
    symlinkSync(String(findProgram('mktemp')), join(PATH, 'mktemp'));
    expect(await check('open', { ca }, { env: { PATH } })).toMatch(/^warning: .*not proved.*the host has no curl$/);
  });
});
