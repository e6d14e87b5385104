import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { chmodSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import type { Dict } from '../../../src/document/value.js';
import { certificate } from '../../../src/modules/certificates/certificate.js';
import { runModule } from '../../support/module.js';

function openssl(...words: string[]): string {
  return execFileSync('openssl', words, { encoding: 'utf8', stdio: 'pipe' });
}

function setUp() {
  const folder = mkdtempSync(join(tmpdir(), 'tsplay-certificate-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const path = (name: string) => join(folder, name);
  const read = (name: string) => readFileSync(path(name), 'utf8');
  const makeCa = (name: string, key = ['ec', '-pkeyopt', 'ec_paramgen_curve:P-256']) => {
    const files = ['-keyout', path(`${name}.key`), '-out', path(`${name}.crt`)];
    openssl('req', '-x509', '-nodes', '-utf8', '-subj', '/C=DE/O=Grüße, Inc./CN=ca', '-newkey', ...key, ...files);
    return { issuer_cert: read(`${name}.crt`), issuer_key: read(`${name}.key`) };
  };
  const leaf = {
    dest: path('tls.crt'),
    key: path('tls.key'),
    key_type: 'ecdsa',
    common_name: 'a, b=#1',
    names: ['Node1.example.test', '192.0.2.1', '2001:DB8:0::1'],
    usages: ['server', 'client'],
  };
  return { folder, path, read, makeCa, leaf };
}

describe('certificate', () => {
  it.each([[['rsa:2048']], [['ec', '-pkeyopt', 'ec_paramgen_curve:P-384']], [['ed25519']]])(
    'is accepted by openssl when a CA with a %s key signs it, and is then left alone',
    async (key) => {
      const { path, makeCa, leaf } = setUp();
      const args = { ...leaf, ...makeCa('ca', key) };
      expect((await runModule(certificate, args)).result).toMatchObject({ changed: true });
      const checks = ['-purpose', 'sslserver', '-verify_ip', '2001:db8::1', '-verify_hostname', 'node1.example.test'];
      expect(openssl('verify', '-CAfile', path('ca.crt'), ...checks, leaf.dest)).toContain('OK');
      expect(statSync(leaf.key).mode & 0o777).toBe(0o600);
      expect(await runModule(certificate, args)).toMatchObject({ result: { changed: false }, probes: 1, runs: 0 });
    },
  );

  it('makes a CA that can sign', async () => {
    const { path, read, leaf } = setUp();
    const ca = { dest: path('ca.crt'), key: path('ca.key'), common_name: 'ca', is_ca: true };
    await runModule(certificate, ca);
    await runModule(certificate, { ...leaf, issuer_cert: read('ca.crt'), issuer_key: read('ca.key') });
    expect(openssl('verify', '-x509_strict', '-CAfile', ca.dest, leaf.dest)).toContain('OK');
    expect((await runModule(certificate, ca)).result.changed).toBe(false);
  });

  it.each<[Dict, string]>([
    [{ names: ['192.0.2.1'] }, 'its names differ'],
    [{ common_name: 'other' }, 'its common name differs'],
    [{ usages: ['client'] }, 'its usages differ'],
    [{ days: 800, renew_days: 400 }, 'it ends on'],
  ])('issues it again with the same key for %j', async (change, reason) => {
    const { read, leaf } = setUp();
    await runModule(certificate, leaf);
    const key = read('tls.key');
    expect((await runModule(certificate, { ...leaf, ...change })).result.msg).toContain(reason);
    expect(read('tls.key')).toBe(key);
    expect((await runModule(certificate, { ...leaf, ...change })).result.changed).toBe(false);
  });

  it('tells two CAs of one name apart', async () => {
    const { read, makeCa, leaf } = setUp();
    await runModule(certificate, { ...leaf, ...makeCa('old') });
    expect((await runModule(certificate, { ...leaf, ...makeCa('new') })).result.msg).toContain('another CA');
    expect(new X509Certificate(read('tls.crt')).verify(new X509Certificate(read('new.crt')).publicKey)).toBe(true);
  });

  it('makes a readable key private without issuing anything', async () => {
    const { read, leaf } = setUp();
    await runModule(certificate, leaf);
    const before = read('tls.crt');
    chmodSync(leaf.key, 0o644);
    expect((await runModule(certificate, leaf)).result.changed).toBe(true);
    expect([statSync(leaf.key).mode & 0o777, read('tls.crt')]).toEqual([0o600, before]);
  });

  it('writes nothing under --check, and shows no key under --diff', async () => {
    const { folder, leaf } = setUp();
    const run = await runModule(certificate, leaf, { check: true, diff: true });
    expect(run.result.changed).toBe(true);
    expect(JSON.stringify(run)).not.toContain('PRIVATE KEY');
    expect(readdirSync(folder)).toEqual([]);
  });

  it('refuses bad input, and keeps a key that it cannot read', async () => {
    const { read, makeCa, leaf } = setUp();
    const failure = async (change: Dict) => (await runModule(certificate, { ...leaf, ...change })).result.msg;
    const [one, two] = [makeCa('one'), makeCa('two')];
    expect(await failure({ ...one, issuer_key: two.issuer_key })).toContain('is not the key of');
    expect(await failure({ issuer_cert: one.issuer_cert })).toContain('together');
    expect(await failure({ ...one, issuer_cert: 'text' })).toContain('not a certificate');
    expect(await failure({ names: ['two words'] })).toContain('neither a host name');
    expect(await failure({ days: 30 })).toContain('more than "renew_days"');
    writeFileSync(leaf.key, 'something else');
    expect(await failure({})).toContain('not a private key');
    expect(read('tls.key')).toBe('something else');
  });
});
