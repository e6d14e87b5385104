import { expect, test } from 'vitest';
import { Secrets } from '../../src/vars/secrets.js';
import { encrypt } from '../../src/vars/vault.js';
import { load } from '../inventory/load.js';

function masking(...texts: string[]): Secrets {
  const secrets = new Secrets();
  for (const text of texts) secrets.add(text);
  return secrets;
}

test('a secret is hidden in each form that it takes', () => {
  const secret = `it's "a\\b" é`;
  const forms = [
    secret,
    JSON.stringify(secret).slice(1, -1),
    secret.replace("'", "'\\''"),
    encodeURIComponent(secret),
    Buffer.from(secret).toString('base64'),
  ];
  for (const form of forms) expect(masking(secret).mask(`<${form}>`)).toBe('<********>');
});

test('each line of a key is hidden, as in a diff', () => {
  const secrets = masking('-----BEGIN KEY-----\nMIIEvQIBADANBg\nkqhkiG9w0BAQEF\n-----END KEY-----\n');
  expect(secrets.mask('+-----BEGIN KEY-----\n+MIIEvQIBADANBg\n+kqhkiG9w0BAQEF')).toBe(
    '+-----BEGIN KEY-----\n+********\n+********',
  );
});

test('secrets that overlap leave nothing showing', () => {
  expect(masking('Abcd12', 'Abcd1234', '34-Xyz').mask('(Abcd1234-Xyz)')).toBe('(********)');
});

test('a password that is an ordinary word does not mangle names and paths', () => {
  const secrets = masking('example', '1234', 'on');
  const ordinary = 'api.example.test /srv/example examples 512345 192.0.2.1:12345 on';
  expect(secrets.mask(ordinary)).toBe(ordinary);
  expect(secrets.mask('password=example -pexample "u:1234@h" \\nexample.')).toBe(
    'password=******** -p******** "u:********@h" \\n********.',
  );
});

test('values are registered when they are read, by their names or keys', () => {
  const { get, secrets } = load({
    hosts: 'a',
    'group_vars/all.yml': `
ansible_become_pass: "{{ 'Sudo' }}-1"
registries: [{ host: Host-1, password: Pull-1 }]
env: [{ name: API_TOKEN, value: Env-1 }, { name: LEVEL, value: Level-1 }]
others: { update_password: on_create, password_file: File-1, token_ttl: Ttl-1, image_pull_secret: Name-1, client_key: /etc/pki/a.key }`,
  });
  for (const name of ['ansible_become_pass', 'registries', 'env', 'others']) get('a', name);
  expect(secrets.mask('Sudo-1 Pull-1 Env-1')).toBe('******** ******** ********');
  const ordinary = 'Host-1 Level-1 on_create File-1 Ttl-1 Name-1 /etc/pki/a.key';
  expect(secrets.mask(ordinary)).toBe(ordinary);
});

test('whatever comes out of a vault is a secret, and no error quotes it', () => {
  const vault = (text: string): string => encrypt(Buffer.from(text), { password: Buffer.from('pw') });
  const { get, secrets, printed } = load(
    {
      hosts: 'a',
      'group_vars/all.yml': `inline: !vault ${JSON.stringify(vault('Inline-{{ 1 }}'))}`,
      'host_vars/a/1.yml': vault('nested: [{ x: Nested-1 }]\npin: 987654\nmade: "Made-{{ 1 }}"'),
      'host_vars/a/2.yml': vault('x: Quoted-1\nx: Quoted-2\ny: !Quoted-3\nz: "{{ Broken-1 ( }}"'),
    },
    { password: 'pw' },
  );
  const values = ['inline', 'nested', 'pin', 'made'].map((name) => get('a', name) ?? null);
  expect(values).toEqual(['Inline-{{ 1 }}', [{ x: 'Nested-1' }], 987654, 'Made-1']);
  expect(secrets.maskValue(values)).toEqual(['********', [{ x: '********' }], '********', '********']);
  expect(printed()).toContain('2.yml:2:1: error: duplicate key "x"');
  expect(printed()).not.toContain('Quoted');
  expect(() => get('a', 'z')).toThrow(/^(?!.*Broken).*2.yml:4/s);
});

test('a secret is hidden in every text of a diagnostic', () => {
  const at = { file: 'play.yaml', line: 1, column: 1 };
  const said = (word: string) => ({
    severity: 'error' as const,
    message: `${word} is wrong`,
    fix: `Quote ${word}`,
    related: [{ message: `${word} is set here`, at }],
  });
  expect(masking('s3cret!').maskDiagnostic(said('s3cret!'))).toEqual(said('********'));
});
