import { resolve } from 'node:path';
import type { Algorithms } from 'ssh2';
import type { Target } from '../connection.js';
import { parseArguments } from './arguments.js';
import { applyConfig, HostOptions } from './config.js';
import { lastHop, MAX_JUMPS } from './jumps.js';
import { badOption, DEFAULTS, isForeign, isIgnored, type Option, Unsupported } from './options.js';
import { patternList, patternRegExp } from './patterns.js';
import { expand, expandPath, placeOf, type Tokens } from './tokens.js';

export type Method = 'publickey' | 'keyboard-interactive' | 'password';

export type Route =
  | { readonly kind: 'direct'; readonly family: 0 | 4 | 6; readonly localAddress: string | undefined }
  | { readonly kind: 'command'; readonly command: string; readonly written: string }
  | { readonly kind: 'jump'; readonly via: Settings };

/** Everything about logging in to one host, from the target, the SSH arguments and the configuration files. */
export interface Settings extends Tokens {
  /** `host:port`, for messages. */
  readonly place: string;
  readonly route: Route;
  readonly password: string | undefined;
  /** Empty if the user named none. */
  readonly identityFiles: readonly string[];
  readonly identitiesOnly: boolean;
  readonly agent: string | undefined;
  readonly forwardAgent: boolean;
  readonly methods: readonly Method[];
  readonly batchMode: boolean;
  /** The host as known_hosts writes it. */
  readonly hostKeyName: string;
  readonly userKnownHosts: readonly string[];
  readonly globalKnownHosts: readonly string[];
  readonly hashKnownHosts: boolean;
  readonly unknownHostKey: 'refuse' | 'ask' | 'accept';
  readonly connectTimeoutMs: number;
  readonly connectionAttempts: number;
  readonly keepaliveMs: number;
  readonly keepaliveCount: number;
  readonly hostKeyAlgorithms: string;
  readonly algorithms: Algorithms;
  readonly requiredRsaSize: number;
  /** The first option that is set and that only the OpenSSH program knows. */
  readonly foreign: Option | undefined;
}

export function resolveSettings(target: Target, warn: (message: string) => void): Settings {
  const { options, configFile } = parseArguments(target.sshArgs ?? '');
  const own = given({
    Port: target.port,
    User: target.user,
    IdentityFile: target.privateKeyFile?.replaceAll('%', '%%'),
  });
  const settings = settle(new HostOptions(target.address, [...own, ...options]), { configFile, warn }, 0);
  return {
    ...settings,
    password: target.password,
    connectTimeoutMs: target.connectTimeoutMs || settings.connectTimeoutMs,
  };
}

interface Surroundings {
  readonly configFile: string | undefined;
  warn(message: string): void;
}

function given(values: Readonly<Record<string, string | number | undefined>>): Option[] {
  return Object.entries(values).flatMap(([written, value]) =>
    value ? { name: written.toLowerCase(), written, words: [String(value)], origin: 'the connection settings' } : [],
  );
}

function settle(options: HostOptions, surroundings: Surroundings, jumps: number): Settings {
  applyConfig(options, surroundings.configFile);
  reportIgnored(options, surroundings.warn);
  const tokens = options.tokens();
  const { host, port } = tokens;
  const paths = (words: readonly string[]): string[] =>
    words.filter((word) => word !== 'none').map((word) => resolve(expandPath(word, tokens)));
  const agent = agentSocket(options, tokens);
  const checking = options.choice('stricthostkeychecking', ['yes', 'ask', 'accept-new', 'no', 'off']) ?? 'ask';
  const name = host.toLowerCase();
  return {
    ...tokens,
    place: placeOf(tokens),
    route: route(options, surroundings, jumps),
    password: undefined,
    identityFiles: paths(options.all.flatMap((option) => (option.name === 'identityfile' ? option.words : []))),
    identitiesOnly: options.flag('identitiesonly', false),
    agent,
    forwardAgent: agent !== undefined && !/^(no|false)$/i.test(options.text('forwardagent') ?? 'no'),
    methods: methods(options),
    batchMode: options.flag('batchmode', false),
    hostKeyName: options.text('hostkeyalias')?.toLowerCase() ?? (port === 22 ? name : `[${name}]:${port}`),
    userKnownHosts: paths(options.find('userknownhostsfile')?.words ?? ['~/.ssh/known_hosts', '~/.ssh/known_hosts2']),
    globalKnownHosts: paths(options.find('globalknownhostsfile')?.words ?? ['/etc/ssh/ssh_known_hosts']),
    hashKnownHosts: options.flag('hashknownhosts', false),
    unknownHostKey: checking === 'yes' ? 'refuse' : checking === 'ask' ? 'ask' : 'accept',
    connectTimeoutMs: options.duration('connecttimeout') || DEFAULTS.connectTimeoutMs,
    connectionAttempts: options.number('connectionattempts') || 1,
    keepaliveMs: options.duration('serveraliveinterval') ?? DEFAULTS.keepaliveMs,
    keepaliveCount: options.number('serveralivecountmax') ?? 3,
    hostKeyAlgorithms: options.text('hostkeyalgorithms') ?? '*',
    algorithms: {
      cipher: algorithms(options.text('ciphers')),
      kex: algorithms(options.text('kexalgorithms')),
      hmac: algorithms(options.text('macs')),
      // ssh2 documents patterns here, which its type definitions lack.
    } as Algorithms,
    requiredRsaSize: options.number('requiredrsasize') ?? 0,
    foreign: options.all.find((option) => isForeign(option) && options.find(option.name) === option),
  };
}

function reportIgnored(options: HostOptions, warn: (message: string) => void): void {
  const excused = patternList(options.text('ignoreunknown')?.split(',') ?? []);
  for (const option of options.all) {
    if (!isIgnored(option) || excused(option.name)) continue;
    // Going on without this one would trust a key that the user has revoked.
    if (option.name === 'revokedhostkeys') throw new Unsupported(`${option.origin}: ${option.written}`);
    warn(badOption(option, 'is not supported and has no effect').message);
  }
}

function agentSocket(options: HostOptions, tokens: Tokens): string | undefined {
  const text = options.text('identityagent') ?? 'SSH_AUTH_SOCK';
  if (text === 'none') return undefined;
  if (text === 'SSH_AUTH_SOCK' || /^\$\w+$/.test(text)) return process.env[text.replace('$', '')] || undefined;
  return expandPath(text, tokens);
}

function methods(options: HostOptions): Method[] {
  const allowed: Record<Method, boolean> = {
    publickey: !/^(no|false)$/i.test(options.text('pubkeyauthentication') ?? ''),
    password: options.flag('passwordauthentication', true),
    'keyboard-interactive': options.flag(
      'kbdinteractiveauthentication',
      options.flag('challengeresponseauthentication', true),
    ),
  };
  const preferred = options.text('preferredauthentications')?.split(',') ?? Object.keys(allowed);
  return preferred.filter((method): method is Method => allowed[method as Method] === true);
}

/** OpenSSH's `+list`, `-list`, `^list` or `list`, as edits to ssh2's defaults. Patterns pass over what ssh2 lacks. */
function algorithms(text: string | undefined): Record<'remove' | 'append' | 'prepend', RegExp[]> | undefined {
  if (text === undefined) return undefined;
  const listed = text
    .replace(/^[-+^]/, '')
    .split(',')
    .map(patternRegExp);
  if (text.startsWith('+')) return { remove: [], append: listed, prepend: [] };
  if (text.startsWith('-')) return { remove: listed, append: [], prepend: [] };
  if (text.startsWith('^')) return { remove: listed, append: [], prepend: listed };
  return { remove: [/./], append: listed, prepend: [] };
}

function route(options: HostOptions, surroundings: Surroundings, jumps: number): Route {
  const proxy = options.find('proxyjump', 'proxycommand');
  const text = proxy?.words[0] ?? 'none';
  if (!proxy || text === 'none') {
    const family = options.choice('addressfamily', ['any', 'inet', 'inet6']) ?? 'any';
    return {
      kind: 'direct',
      family: ({ any: 0, inet: 4, inet6: 6 } as const)[family],
      localAddress: options.text('bindaddress'),
    };
  }
  if (proxy.name === 'proxycommand')
    return { kind: 'command', command: expand(text, options.tokens(), true), written: text };
  if (jumps === MAX_JUMPS) throw badOption(proxy, 'leads round in a circle: give the jump host "ProxyJump none"');
  const hop = lastHop(expand(text, options.tokens()));
  if (!hop) throw badOption(proxy, `cannot be "${text}": write [user@]host[:port]`);
  // As in OpenSSH, a jump host is set up by the configuration files, and not by the arguments for the final host.
  const own = given({ User: hop.user, Port: hop.port, ProxyJump: hop.earlier });
  return { kind: 'jump', via: settle(new HostOptions(hop.host, own), surroundings, jumps + 1) };
}
