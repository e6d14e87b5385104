import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { type Target, UnreachableError } from '../connection.js';
import { type Flag, splitFlags } from '../ssh/arguments.js';
import { type Hop, lastHop } from '../ssh/jumps.js';
import { REASONS } from '../ssh/messages.js';
import { certificateOf, isHardwareKey } from '../ssh/needs.js';
import { DEFAULTS } from '../ssh/options.js';
import { expand, expandPath, placeOf, type Tokens } from '../ssh/tokens.js';

/** How to run ssh for one host. */
export interface Plan extends Tokens {
  readonly place: string;
  /** All the options, and no destination. */
  readonly args: readonly string[];
  /** The `-F` option, which also holds for a jump host. */
  readonly configArgs: readonly string[];
  readonly jump: Hop | undefined;
  readonly proxyCommand: string | undefined;
  readonly password: string | undefined;
  readonly batchMode: boolean;
  readonly forwardAgent: boolean;
  readonly usesHardware: boolean;
  /** The files in which ssh looks for certificates. */
  readonly certificates: readonly string[];
  readonly knownHosts: string | undefined;
  readonly connectTimeoutMs: number;
}

/** Flags about sharing, logging and terminals, which are for tsplay to decide. */
const OURS = 'MqSTtv';

export function planFor(target: Target): Promise<Plan> {
  const own = flagsFor({
    p: target.port,
    l: target.user,
    o: target.privateKeyFile && `IdentityFile=${quoted(target.privateKeyFile.replaceAll('%', '%%'))}`,
  });
  const timeout = flagsFor({ o: target.connectTimeoutMs && `ConnectTimeout=${seconds(target.connectTimeoutMs)}` });
  const theirs = splitFlags(target.sshArgs ?? '').filter(({ letter }) => !OURS.includes(letter));
  return plan(target.address, [...own, ...timeout, ...theirs], target.password);
}

/** As in OpenSSH, a jump host is set up by the configuration files, and not by the arguments for the final host. */
export function planForJump({ host, user, port, earlier }: Hop, { configArgs }: Plan): Promise<Plan> {
  return plan(host, flagsFor({ F: configArgs[1], l: user, p: port, J: earlier }), undefined);
}

async function plan(address: string, flags: readonly Flag[], password: string | undefined): Promise<Plan> {
  const alias = address.replace(/^\[(.*)\]$/, '$1');
  // ssh puts the name into the commands of its configuration as it is.
  expand('%n', { alias, host: alias, port: 0, user: '' }, true);
  const config = await effectiveConfig([...words(flags), '--', alias]);
  const get = (name: string): string | undefined => config.get(name)?.[0];
  const isOn = (name: string): boolean => !/^(no|false|none|0|)$/.test(get(name) ?? '');
  const tokens = { alias, host: get('hostname') ?? alias, port: Number(get('port')), user: get('user') ?? '' };
  const proxyCommand = get('proxycommand');
  if (proxyCommand) expand(proxyCommand.replace(/%[^%hr]/g, ''), tokens, true);
  const jump = isOn('proxyjump') ? lastHop(expand(get('proxyjump') ?? '', tokens)) : undefined;
  if (isOn('proxyjump') && !jump) throw new UnreachableError(`ProxyJump cannot be "${get('proxyjump')}"`);
  const connectTimeoutMs = Number(get('connecttimeout')) * 1000 || DEFAULTS.connectTimeoutMs;
  // The first value of an option wins. Those that an older ssh lacks are given only where they are turned on.
  const overrides = [
    'ControlMaster=yes',
    'ControlPersist=no',
    'ClearAllForwardings=yes',
    'PermitLocalCommand=no',
    'LogLevel=DEBUG1',
    'BatchMode=no',
    `ConnectTimeout=${seconds(connectTimeoutMs)}`,
    !isOn('serveraliveinterval') && `ServerAliveInterval=${seconds(DEFAULTS.keepaliveMs)}`,
    // Under "no", ssh would log in to a host whose key has changed.
    !isOn('stricthostkeychecking') && 'StrictHostKeyChecking=accept-new',
    isOn('remotecommand') && 'RemoteCommand=none',
    isOn('forkafterauthentication') && 'ForkAfterAuthentication=no',
  ];
  const files = (name: string): string[] => (config.get(name) ?? []).map((file) => expandPath(file, tokens));
  const keys = files('identityfile');
  return {
    ...tokens,
    place: placeOf(tokens),
    args: [...overrides.flatMap((each) => (each ? ['-o', each] : [])), ...words(flags.filter(notJump))],
    configArgs: words(flags.filter(({ letter }) => letter === 'F').slice(-1)),
    jump,
    proxyCommand,
    password,
    batchMode: isOn('batchmode'),
    forwardAgent: isOn('forwardagent'),
    usesHardware: isOn('pkcs11provider') || keys.some(isHardwareKey),
    certificates: config.has('certificatefile') ? files('certificatefile') : keys.map(certificateOf),
    knownHosts: get('userknownhostsfile')?.split(' ')[0],
    connectTimeoutMs,
  };
}

/** What ssh itself makes of the arguments and its files, by the option's name in lower case. */
async function effectiveConfig(args: readonly string[]): Promise<Map<string, string[]>> {
  const { stdout } = await promisify(execFile)('ssh', ['-G', '-N', ...args]).catch((error) => {
    if (error.code === 'ENOENT') throw new UnreachableError('there is no ssh on the PATH. Install the OpenSSH client');
    if (REASONS[error.code]) throw new UnreachableError(`cannot start ssh: ${REASONS[error.code]}`);
    const said = String(error.stderr || error.message).trim();
    throw new UnreachableError(`ssh does not take its settings: ${said.split(/\r?\n/)[0]}`);
  });
  const config = new Map<string, string[]>();
  for (const [, name = '', value = ''] of stdout.matchAll(/^(\S+) (.*)$/gm)) {
    config.set(name, [...(config.get(name) ?? []), value]);
  }
  return config;
}

function flagsFor(values: Readonly<Record<string, string | number | undefined>>): Flag[] {
  return Object.entries(values).flatMap(([letter, value]) => (value ? { letter, value: String(value) } : []));
}

function words(flags: readonly Flag[]): string[] {
  return flags.flatMap(({ letter, value }) => (value === undefined ? [`-${letter}`] : [`-${letter}`, value]));
}

function notJump({ letter }: Flag): boolean {
  return letter !== 'J';
}

function quoted(word: string): string {
  return `"${word.replace(/["\\]/g, '\\$&')}"`;
}

function seconds(ms: number): number {
  return Math.ceil(ms / 1000);
}
