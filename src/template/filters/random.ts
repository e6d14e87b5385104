import { any, type Builtins, builtin, integer, optional, or, string, text } from '../builtin.js';
import { passwordHash, SALT_ALPHABET, saltLength } from '../crypt.js';
import { iterate } from '../data.js';
import { randomSource, randomText } from '../random.js';
import { Fault } from '../source.js';

const seed = optional(any);

export const RANDOM_FILTERS: Builtins = {
  random: builtin(
    { end: any, start: optional(integer), step: optional(integer), seed },
    ({ end, start, step, seed }, scope) => {
      const choices = typeof end === 'number' ? undefined : iterate(end);
      if (choices && (start || step)) throw new Fault('start and step go only with a number');
      const count = choices?.length ?? Math.ceil((integer.read(end) - (start ?? 0)) / (step || 1));
      if (count < 1) throw new Fault('there is nothing to choose from');
      const index = randomSource(seed, scope)(count);
      return choices ? (choices[index] ?? null) : (start ?? 0) + index * (step || 1);
    },
  ),
  shuffle: builtin({ items: any, seed }, ({ items, seed }, scope) => {
    if (typeof items === 'number') return items;
    const draw = randomSource(seed, scope);
    const result = [...iterate(items)];
    for (let last = result.length - 1; last > 0; last--) {
      const other = draw(last + 1);
      [result[last], result[other]] = [result[other] ?? null, result[last] ?? null];
    }
    return result;
  }),
  password_hash: builtin(
    {
      password: string,
      hashtype: or(string, 'sha512'),
      salt: optional(text),
      salt_size: optional(integer),
      rounds: optional(integer),
    },
    ({ password, hashtype, salt, salt_size = saltLength(hashtype), rounds }, scope) =>
      passwordHash(
        password,
        hashtype,
        salt ?? randomText(SALT_ALPHABET, Math.min(salt_size, 23), randomSource(undefined, scope)),
        rounds,
      ),
  ),
};
