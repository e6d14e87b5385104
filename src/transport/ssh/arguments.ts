import { didYouMean } from '../../document/suggest.js';
import { UnreachableError } from '../connection.js';
import { splitWords } from '../words.js';
import { badOption, isKnown, OPTION_NAMES, type Option, parseOption } from './options.js';

const ORIGIN = 'the SSH arguments';

/** Flags that take a value, and the option that each stands for. */
const VALUE_FLAGS: Readonly<Record<string, string>> = {
  B: 'BindInterface',
  b: 'BindAddress',
  c: 'Ciphers',
  D: 'DynamicForward',
  I: 'PKCS11Provider',
  i: 'IdentityFile',
  J: 'ProxyJump',
  L: 'LocalForward',
  l: 'User',
  m: 'MACs',
  P: 'Tag',
  p: 'Port',
  R: 'RemoteForward',
  S: 'ControlPath',
};

const SWITCHES: Readonly<Record<string, string>> = {
  4: 'AddressFamily inet',
  6: 'AddressFamily inet6',
  A: 'ForwardAgent yes',
  a: 'ForwardAgent no',
};

const HARMLESS_SWITCHES = '2CKkMqTtvXxY';

export interface SshArguments {
  readonly options: readonly Option[];
  readonly configFile: string | undefined;
}

export interface Flag {
  readonly letter: string;
  readonly value?: string;
}

/** Splits ssh's command-line options. Those that would make it do something other than log in are refused. */
export function splitFlags(text: string): Flag[] {
  const words = split(text);
  const flags: Flag[] = [];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (!/^-[^-]/.test(word)) throw badOption({ origin: ORIGIN, written: `"${word}"` }, 'is not an option of ssh');
    for (let at = 1; at < word.length; at++) {
      const letter = word.charAt(at);
      if (SWITCHES[letter] || HARMLESS_SWITCHES.includes(letter)) {
        flags.push({ letter });
        continue;
      }
      const where = { origin: ORIGIN, written: `-${letter}` };
      if (!VALUE_FLAGS[letter] && letter !== 'o' && letter !== 'F') throw badOption(where, 'is not supported');
      const value = word.slice(at + 1) || words.shift();
      if (value === undefined) throw badOption(where, 'needs a value');
      flags.push({ letter, value });
      break;
    }
  }
  return flags;
}

/** Reads ssh's command-line options. */
export function parseArguments(text: string): SshArguments {
  const flags = splitFlags(text);
  const options = flags.flatMap(({ letter, value = '' }): Option | [] => {
    const line = SWITCHES[letter];
    const written = VALUE_FLAGS[letter];
    if (line) return parseOption(line, ORIGIN);
    if (written) return { name: written.toLowerCase(), written, words: [value], origin: ORIGIN };
    return letter === 'o' ? known(parseOption(value, ORIGIN)) : [];
  });
  return { options, configFile: flags.findLast(({ letter }) => letter === 'F')?.value };
}

function split(text: string): string[] {
  try {
    return splitWords(text);
  } catch {
    throw new UnreachableError(`${ORIGIN} have an unclosed quote`);
  }
}

function known(option: Option): Option {
  if (isKnown(option)) return option;
  throw badOption(option, `is not an option of ssh. ${didYouMean(option.written, OPTION_NAMES) ?? ''}`.trimEnd());
}
