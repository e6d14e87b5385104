import fc from 'fast-check';
import { expect, test } from 'vitest';
import { encryptionAt, STAGES } from '../../src/cluster/reconfigure/encryption.js';

const KEYS = ['', ...['a', 'b', 'c'].map((letter) => Buffer.alloc(32, letter).toString('base64'))];

/** The keys that an API server reads with. It writes with the first. No key is plain text. */
const keysOf = (text: string | null): string[] =>
  text === null
    ? ['']
    : JSON.parse(text).resources[0].providers.map(({ secretbox }) => secretbox?.keys[0].secret ?? '');

test('every API server can read all that is stored, wherever runs are cut off and whatever key each declares', () => {
  const runs = fc.array(fc.record({ key: fc.constantFrom(...KEYS), turns: fc.nat(9) }), { maxLength: 5 });
  fc.assert(
    fc.property(runs, fc.constantFrom(...KEYS), (cutRuns, last) => {
      const hosts: (string | null)[] = [null, null, null];
      let stored = new Set(['']);
      for (const { key, turns } of [...cutRuns, { key: last, turns: 9 }]) {
        for (let turn = 0; turn < turns; turn++) {
          const [stage = 'read', host] = [STAGES[Math.floor(turn / 3)], turn % 3];
          if (turn === 6) stored = new Set(hosts.map((text) => keysOf(text)[0] ?? ''));
          hosts[host] = encryptionAt(stage, key, hosts[host] ?? null);
          for (const text of hosts) stored.add(keysOf(text)[0] ?? '');
          for (const text of hosts) expect(keysOf(text)).toEqual(expect.arrayContaining([...stored]));
        }
      }
      expect([hosts.map(keysOf), [...stored]]).toEqual([[[last], [last], [last]], [last]]);
    }),
    { seed: 1, numRuns: 300 },
  );
});
