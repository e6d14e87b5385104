import { readFileSync, statSync } from 'node:fs';
import { UnreachableError } from '../connection.js';

/**
 * Gives a reader that parses each file once, however many hosts ask, and again when it changes. A file that does not
 * exist reads as undefined.
 */
export function cachedReader<T>(parse: (text: string, file: string) => T): (file: string) => T | undefined {
  const cache = new Map<string, { stamp: string; value: T }>();
  return (file) => {
    let stamp: string;
    let text: string;
    try {
      const stats = statSync(file, { throwIfNoEntry: false });
      if (!stats) return undefined;
      stamp = stats.isFile() ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : 'a pipe can be read only once';
      const cached = cache.get(file);
      if (cached?.stamp === stamp) return cached.value;
      text = readFileSync(file, 'utf8');
    } catch (error) {
      throw new UnreachableError(`cannot read ${file}: ${(error as Error).message}`);
    }
    const value = parse(text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n'), file);
    cache.set(file, { stamp, value });
    return value;
  };
}
