import { didYouMean } from '../../document/suggest.js';
import { Fault } from '../source.js';

/** Splits a term such as `path/to/file length=12` into its plain words and its settings. */
export function splitSettings(
  term: string,
  known: readonly string[],
): [words: string, settings: Record<string, string>] {
  const settings: Record<string, string> = {};
  const words = term.replace(
    /(?:^|\s+)(\w+)=(?:"([^"]*)"|'([^']*)'|(\S*))/g,
    (_, name: string, ...values: (string | undefined)[]) => {
      if (!known.includes(name)) throw new Fault(`unknown setting "${name}"`, didYouMean(name, known));
      settings[name] = values[0] ?? values[1] ?? values[2] ?? '';
      return '';
    },
  );
  return [words.trim(), settings];
}
