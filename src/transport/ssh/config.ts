import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync } from 'node:fs';
import { homedir, networkInterfaces } from 'node:os';
import { join, resolve } from 'node:path';
import { onFirstUse } from '../../document/packages.js';
import { UnreachableError } from '../connection.js';
import { loginCommand } from '../link.js';
import { localUser } from '../local.js';
import { reader } from '../protocol.js';
import { cachedReader } from './files.js';
import { badOption, type Option, parseOption, Unsupported } from './options.js';
import { patternList, patternRegExp } from './patterns.js';
import { expand, expandPath, type Tokens } from './tokens.js';
import { opensshVersion } from './version.js';

const addresses = onFirstUse<typeof import('ipaddr.js')>('ipaddr.js');

const SYSTEM_FOLDER = '/etc/ssh';
const INCLUDE_DEPTH = 16;

/** The options that apply to a host, strongest first: as in OpenSSH, the first value of each wins. */
export class HostOptions {
  constructor(
    readonly alias: string,
    readonly all: Option[],
  ) {}

  find(...names: string[]): Option | undefined {
    return this.all.find((option) => names.includes(option.name));
  }

  text(name: string): string | undefined {
    return this.find(name)?.words[0];
  }

  number(name: string, max: number = Number.MAX_SAFE_INTEGER): number | undefined {
    const option = this.find(name);
    if (!option) return undefined;
    const text = option.words[0] ?? '';
    if (!/^\d+$/.test(text) || Number(text) > max) throw badOption(option, `cannot be "${text}": give a number`);
    return Number(text);
  }

  /** A time such as `30` or `1m30s`, in milliseconds. */
  duration(name: string): number | undefined {
    const option = this.find(name);
    const text = option?.words[0]?.toLowerCase();
    if (!option || text === undefined || text === 'none') return undefined;
    if (!/^(\d+[smh])*\d*$/.test(text)) throw badOption(option, `cannot be "${text}": give a number of seconds`);
    const parts = [...text.matchAll(/(\d+)([smh]?)/g)];
    return parts.reduce((sum, [, count, unit]) => sum + Number(count) * 1000 * 60 ** 'smh'.indexOf(unit ?? ''), 0);
  }

  /** `true` and `false` read as yes and no. */
  choice<T extends string>(name: string, choices: readonly T[]): T | undefined {
    const option = this.find(name);
    if (!option) return undefined;
    const text = (option.words[0] ?? '')
      .toLowerCase()
      .replace(/^true$/, 'yes')
      .replace(/^false$/, 'no');
    const chosen = choices.find((choice) => choice === text);
    if (!chosen) throw badOption(option, `cannot be "${option.words[0]}": use ${choices.join(', ')}`);
    return chosen;
  }

  flag(name: string, otherwise: boolean): boolean {
    return (this.choice(name, ['yes', 'no']) ?? (otherwise ? 'yes' : 'no')) === 'yes';
  }

  tokens(): Tokens {
    const hostName = this.text('hostname')?.replace(/%([h%])/g, (_, token) => (token === 'h' ? this.alias : '%'));
    return {
      alias: this.alias,
      host: (hostName ?? this.alias).replace(/^\[(.*)\]$/, '$1'),
      port: this.number('port', 65535) ?? 22,
      user: this.text('user') ?? localUser(),
    };
  }
}

interface Line extends Option {
  /** For a Host line. */
  readonly matches?: (alias: string) => boolean;
}

const readConfig = cachedReader((text, file): Line[] =>
  text.split('\n').flatMap((line, index) => {
    if (/^\s*(#|$)/.test(line)) return [];
    const option = parseOption(line, `${file}:${index + 1}`);
    return option.name === 'host' ? { ...option, matches: patternList(option.words) } : option;
  }),
);

/** Adds what ssh's configuration files say about a host. A `configFile` (-F) replaces the usual two. */
export function applyConfig(options: HostOptions, configFile: string | undefined): void {
  if (configFile === 'none') return;
  const userFolder = join(homedir(), '.ssh');
  const chosen = configFile && expandPath(configFile, options.tokens());
  if (chosen && !existsSync(chosen)) throw new UnreachableError(`the SSH configuration file ${chosen} does not exist`);
  const reading: Reading = { options, final: false, wantsFinal: false };
  do {
    reading.final = reading.wantsFinal;
    applyFile(reading, chosen ?? join(userFolder, 'config'), userFolder, 0);
    if (!chosen) applyFile(reading, join(SYSTEM_FOLDER, 'ssh_config'), SYSTEM_FOLDER, 0);
  } while (reading.wantsFinal && !reading.final);
}

/** `Match final` asks for a second pass, in which the host goes by its resolved name. */
interface Reading {
  readonly options: HostOptions;
  final: boolean;
  wantsFinal: boolean;
}

function applyFile(reading: Reading, file: string, folder: string, depth: number): void {
  const { options } = reading;
  let active = true;
  for (const line of readConfig(file) ?? []) {
    if (line.matches) active = line.matches(reading.final ? options.tokens().host : options.alias);
    else if (line.name === 'match') active = matchHolds(reading, line);
    else if (active && line.name === 'include') {
      if (depth === INCLUDE_DEPTH)
        throw badOption(line, `goes more than ${INCLUDE_DEPTH} deep: does it include itself?`);
      const files = line.words.flatMap((word) => glob(resolve(folder, expandPath(word, options.tokens()))));
      for (const included of files) applyFile(reading, included, folder, depth + 1);
    } else if (active && !options.all.includes(line)) options.all.push(line);
  }
}

function matchHolds(reading: Reading, line: Option): boolean {
  const words = [...line.words];
  let holds = true;
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, name = '', attached] = /^!?([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    const criterion = name.toLowerCase();
    const argument = attached ?? (['all', 'canonical', 'final'].includes(criterion) ? '' : (words.shift() ?? ''));
    if (criterion === 'final') reading.wantsFinal = true;
    holds &&= criterionHolds(reading, line, criterion, argument) !== word.startsWith('!');
  }
  return holds;
}

function criterionHolds({ options, final }: Reading, line: Option, criterion: string, argument: string): boolean {
  if (criterion === 'all') return true;
  if (criterion === 'canonical' || criterion === 'final') return final;
  const tokens = options.tokens();
  if (criterion === 'exec')
    return spawnSync(expand(argument, tokens, true), { shell: true, stdio: 'ignore' }).status === 0;
  if (criterion === 'localnetwork') return isOnNetwork(line, argument.split(','));
  if (criterion === 'version') return patternList(argument.split(','))(opensshVersion() ?? '');
  const subjects = new Map([
    ['host', tokens.host],
    ['originalhost', tokens.alias],
    ['user', tokens.user],
    ['localuser', localUser()],
    ['tagged', options.text('tag') ?? ''],
    ['sessiontype', 'exec'],
    ['command', loginCommand(reader('tsplay'))],
  ]);
  const subject = subjects.get(criterion);
  if (subject === undefined) throw new Unsupported(`${line.origin}: Match ${criterion}`);
  return patternList(argument.split(','))(subject);
}

function isOnNetwork(line: Option, networks: readonly string[]): boolean {
  const ipaddr = addresses();
  const own = Object.values(networkInterfaces()).flatMap((list = []) => list.map((each) => ipaddr.parse(each.address)));
  return networks.some((network) => {
    const cidr = network.includes('/') ? network : `${network}/${network.includes(':') ? 128 : 32}`;
    if (!ipaddr.isValidCIDR(cidr)) throw badOption(line, `localnetwork cannot be "${network}": write ADDRESS/BITS`);
    const range = ipaddr.parseCIDR(cidr);
    return own.some((address) => address.kind() === range[0].kind() && address.match(range));
  });
}

function glob(pattern: string): string[] {
  let paths = ['/'];
  for (const part of pattern.split('/')) {
    paths = paths.flatMap((path) => (/[*?]/.test(part) ? entries(path, part) : [part]).map((name) => join(path, name)));
  }
  return paths;
}

function entries(folder: string, pattern: string): string[] {
  const wanted = patternRegExp(pattern);
  try {
    return readdirSync(folder)
      .filter((name) => wanted.test(name) && (pattern.startsWith('.') || !name.startsWith('.')))
      .sort();
  } catch {
    return [];
  }
}
