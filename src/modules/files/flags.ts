import type { Value } from '../../document/value.js';
import { type Script, sh } from '../../transport/script.js';
import { ArgumentError } from '../arguments.js';

/** The letters of chattr that `=` clears. The file system keeps the others, such as `e`, by itself. */
const SETTABLE = 'aAcCdDFijmPsStTux';

export const flagsArgument = {
  type: 'str',
  aliases: ['attr'],
  check: (value: Value): void => {
    if (!/^[-+=]?[a-zA-Z]*$/.test(String(value))) {
      throw new ArgumentError(`attributes must be letters of chattr, like "+i" or "-i", not "${value}"`);
    }
  },
  description: 'Flags of `chattr` to add (`+i`), remove (`-i`) or have exactly (`i`). For a single path only.',
} as const;

export interface FlagChange {
  readonly after: string;
  /** Flags such as `i` forbid other changes, so they are cleared before those and set after them. */
  clear(file: Script): Script | false;
  set(file: Script): Script | false;
}

/** How to get from the flags that `lsattr` shows to the wanted ones; undefined if they already agree. */
export function flagChange(wanted: string | undefined, present = ''): FlagChange | undefined {
  if (!wanted) return undefined;
  const letters = wanted.replace(/^[-+=]/, '');
  const unwanted = (flag: string): boolean =>
    wanted.startsWith('-')
      ? letters.includes(flag)
      : !wanted.startsWith('+') && SETTABLE.includes(flag) && !letters.includes(flag);
  const cleared = [...present].filter(unwanted).join('');
  const added = wanted.startsWith('-') ? '' : [...letters].filter((flag) => !present.includes(flag)).join('');
  if (!cleared && !added) return undefined;
  return {
    after: [...present].filter((flag) => !unwanted(flag)).join('') + added,
    clear: (file) => cleared !== '' && sh`chattr ${`-${cleared}`} ${file} || exit`,
    set: (file) => added !== '' && sh`chattr ${`+${added}`} ${file} || exit`,
  };
}
