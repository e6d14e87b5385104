import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { freePort, spawnTethered, untilPrinted } from '../../support/sshd.js';

/** MIT Kerberos, which scripts/setup.js takes from conda-forge. */
const PREFIX = fileURLToPath(new URL('../../../.cache/krb5', import.meta.url));
const REALM = 'EXAMPLE.TEST';

export const hasKerberos = existsSync(join(PREFIX, 'sbin/krb5kdc'));

/** A Kerberos realm on loopback that knows the current user and one host. `env` points programs at it. */
export async function startRealm(folder: string, host: string) {
  const kdc = `127.0.1.1:${await freePort()}`;
  const config = join(folder, 'krb5.conf');
  const lines = [
    `[libdefaults]\ndefault_realm = ${REALM}\ndns_lookup_kdc = false\ndns_canonicalize_hostname = false\nrdns = false`,
    `qualify_shortname = ""\n[logging]\nkdc = STDERR`,
    `[realms]\n${REALM} = {\nkdc = ${kdc}\nkdc_listen = ${kdc}\nkdc_tcp_listen = ${kdc}`,
    `database_name = ${folder}/principals\nkey_stash_file = ${folder}/stash\n}`,
  ];
  writeFileSync(config, `${lines.join('\n')}\n`);
  const env = {
    KRB5_CONFIG: config,
    KRB5_KDC_PROFILE: config,
    KRB5_KTNAME: join(folder, 'keytab'),
    KRB5CCNAME: join(folder, 'tickets'),
    KRB5RCACHEDIR: folder,
  };
  const run = (program: string, ...args: string[]) =>
    execFileSync(join(PREFIX, program), args, { env: { ...process.env, ...env }, stdio: 'pipe' });
  const user = userInfo().username;
  run('sbin/kdb5_util', 'create', '-s', '-P', 'master');
  for (const name of [user, `host/${host}`]) {
    run('sbin/kadmin.local', '-p', 'admin', 'addprinc', '-randkey', name);
    run('sbin/kadmin.local', '-p', 'admin', 'ktadd', '-k', env.KRB5_KTNAME, name);
  }
  const settings = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  const server = spawnTethered(['env', ...settings, join(PREFIX, 'sbin/krb5kdc'), '-n']);
  await untilPrinted(server, 'commencing operation');
  return { env, getTicket: () => run('bin/kinit', '-k', user), stop: () => void server.stdin?.end() };
}
