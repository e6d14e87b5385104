import { didYouMean } from '../../document/suggest.js';
import { UnreachableError } from '../connection.js';
import { splitWords } from '../words.js';
import { badOption, isKnown, OPTION_NAMES, type Option, parseOption } from './options.js';

const ORIGIN = 'the SSH arguments';

/** Flags that take a value, and the option that each stands for. */
const VALUE_FLAGS: Readonly<Record<string, string>> = {
  b: 'BindAddress',
  c: 'Ciphers',
  D: 'DynamicForward',
  i: 'IdentityFile',
  J: 'ProxyJump',
  L: 'LocalForward',
  l: 'User',
  m: 'MACs',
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

const HARMLESS_SWITCHES = '2CkMqTtvXxY';

export interface SshArguments {
  readonly options: readonly Option[];
  readonly configFile: string | undefined;
}

/** Reads ssh's command-line options. */
export function parseArguments(text: string): SshArguments {
  const words = split(text);
  const options: Option[] = [];
  let configFile: string | undefined;
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    if (!/^-[^-]/.test(word)) throw badOption({ origin: ORIGIN, written: `"${word}"` }, 'is not an option of ssh');
    for (let at = 1; at < word.length; at++) {
      const flag = word.charAt(at);
      const line = SWITCHES[flag];
      if (line) options.push(parseOption(line, ORIGIN));
      if (line || HARMLESS_SWITCHES.includes(flag)) continue;
      const written = VALUE_FLAGS[flag];
      const where = { origin: ORIGIN, written: `-${flag}` };
      if (!written && flag !== 'o' && flag !== 'F') throw badOption(where, 'is not supported');
      const value = word.slice(at + 1) || words.shift();
      if (value === undefined) throw badOption(where, 'needs a value');
      if (written) options.push({ name: written.toLowerCase(), written, words: [value], origin: ORIGIN });
      else if (flag === 'F') configFile = value;
      else options.push(known(parseOption(value, ORIGIN)));
      break;
    }
  }
  return { options, configFile };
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
