// How a host was reached, as variables that reach it, or another host, in the same way.
import { resolve } from 'node:path';
import type { Dict } from '../../document/value.js';
import type { Route } from '../../modules/control/controller.js';
import type { Scope } from '../../template/template.js';
import type { Target } from '../../transport/connection.js';
import { commandLine } from '../../transport/script.js';
import { parseArguments, type SshArguments } from '../../transport/ssh/arguments.js';
import { applyConfig, HostOptions } from '../../transport/ssh/config.js';
import type { Option } from '../../transport/ssh/options.js';
import { ORIGIN as EXTRA_VARS } from '../../vars/extra-vars.js';
import { withoutEmpty } from '../plan/merge.js';
import { definitionOf } from '../settings/diagnose.js';

/** A password that was typed is not written down: `asks` has the flags that ask for it again. */
export function loginOf({ target, become }: Route, scope: Scope): { login: Dict; asks: string[] } {
  const asks: string[] = [];
  const declared = (password: string | undefined, flag: string, ...names: string[]): string => {
    if (password && names.some((name) => scope.get(`ansible_${name}`))) return password;
    if (password) asks.push(flag);
    return '';
  };
  const { address, port = 0, user = '', privateKeyFile: key = '', sshArgs = '' } = target;
  const ssh = {
    ansible_connection: target.client ?? '',
    ansible_host: address,
    ansible_port: port,
    ansible_user: user,
    ansible_password: declared(target.password, '-k', 'password', 'ssh_pass', 'ssh_password'),
    ansible_ssh_private_key_file: key === '' || key.startsWith('~') ? key : resolve(key),
    ansible_ssh_common_args: sshArgs,
    ansible_timeout: Math.ceil((target.connectTimeoutMs ?? 0) / 1000),
  };
  const sudo = declared(become?.password, '-K', 'become_password', 'become_pass', 'sudo_pass');
  const login = {
    ...(target.kind === 'local' ? { ansible_connection: 'local' } : withoutEmpty(ssh)),
    ...(become ? {} : { ansible_become: false }),
    ...(become && become.user !== 'root' && { ansible_become_user: become.user }),
    ...(sudo && { ansible_become_password: sudo }),
  };
  return { login, asks };
}

/** The variables that decide which machine is dialled, and what to give in place of each. */
const INSTEAD_OF: Readonly<Record<string, string>> = {
  ansible_host: 'Give the address as the host to adopt from.',
  ansible_port: 'Give the port with the host to adopt from, as HOST:PORT.',
  ansible_ssh_common_args: 'Give them with --ssh-common-args.',
};

/** Extra variables outrank a host's own. This says why, if one would take a node's login elsewhere. */
export function overriddenIn(login: Dict, node: string, scope: Scope): string | undefined {
  for (const [name, fix] of Object.entries(INSTEAD_OF)) {
    const isExtra = definitionOf(name, scope)?.origin === EXTRA_VARS;
    if (isExtra && name in login && String(scope.get(name)) !== String(login[name]))
      return `-e ${name} would replace what ${node} is reached by. ${fix}`;
  }
  return undefined;
}

const ROUTES = ['proxyjump', 'proxycommand'];
const CARRIED = [
  ...['identityfile', 'identitiesonly', 'identityagent', 'preferredauthentications', 'connecttimeout'],
  ...['certificatefile', 'pkcs11provider', 'gssapiauthentication', 'knownhostscommand', 'globalknownhostsfile'],
  ...['userknownhostsfile', 'stricthostkeychecking', 'ciphers', 'kexalgorithms', 'macs', 'hostkeyalgorithms'],
];

function optionsFor(alias: string, { options, configFile }: SshArguments): HostOptions {
  const all = new HostOptions(alias, [...options]);
  applyConfig(all, configFile);
  return all;
}

function argumentOf({ name, written, words }: Option): string {
  const spelt = words.map((each) => (name !== 'proxycommand' && /\s/.test(each) ? `"${each}"` : each));
  return commandLine(['-o', `${written}=${spelt.join(' ')}`]);
}

/**
 * The login of `target` for the hosts beside it, of which `neighbour` is one. What ssh_config says only of the target's
 * name is spelt out, since it would not apply to their addresses.
 */
export function loginBeside(target: Target, neighbour: string, jump: boolean): Target {
  if (target.kind === 'local') return { kind: 'ssh', address: neighbour };
  const sshArgs = target.sshArgs ?? '';
  const given = parseArguments(sshArgs);
  const [own, theirs] = [optionsFor(target.address, given), optionsFor(neighbour, given)];
  const special = (...names: string[]): Option[] => {
    const [first, ...more] = own.all.filter(({ name }) => names.includes(name));
    if (first?.name === 'identityfile') return [first, ...more].filter((each) => !theirs.all.includes(each));
    return first && first !== theirs.find(...names) ? [first] : [];
  };
  const carried = [...(jump ? [] : special(...ROUTES)), ...CARRIED.flatMap((name) => special(name))];
  const hops = given.options.find(({ name }) => name === 'proxyjump')?.words ?? [];
  const host = target.address.includes(':') ? `[${target.address}]` : target.address;
  const hop = `${target.user ? `${target.user}@` : ''}${host}${target.port ? `:${target.port}` : ''}`;
  return {
    ...target,
    address: neighbour,
    port: target.port ?? own.number('port'),
    user: target.user ?? special('user')[0]?.words[0],
    sshArgs: [jump && commandLine(['-J', [...hops, hop].join(',')]), sshArgs, ...carried.map(argumentOf)]
      .filter(Boolean)
      .join(' '),
  };
}
