import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitMarks } from '../../src/transport/marks.js';
import { evaluation, probeRequest, runRequest, streamRequest } from '../../src/transport/protocol.js';
import { sh } from '../../src/transport/script.js';

const TOKEN = 'abcdef';

test('marks are found wherever chunks end, and lookalikes stay data', () => {
  const piece = fc.string({ unit: fc.constantFrom('\x1e', '\x1eabc', '\x1eabcde', 'x', '\n', '\0') });
  const property = fc.property(fc.array(piece), fc.array(fc.integer({ min: 1, max: 12 })), (pieces, sizes) => {
    let stream = Buffer.from(pieces.map((each) => `${each}\x1e${TOKEN}042`).join(''));
    let seen = '';
    const feed = splitMarks(
      TOKEN,
      (data) => (seen += data.toString()),
      (code) => (seen += `<${code}>`),
    );
    for (const size of [...sizes, stream.length]) {
      feed(stream.subarray(0, size));
      stream = stream.subarray(size);
    }
    expect(seen).toBe(pieces.map((each) => `${each}<042>`).join(''));
  });
  fc.assert(property, { seed: 3, numRuns: 500 });
});

const command = evaluation(sh`echo 'ran' >&7
echo ${'again'} >&7`);

test.each([
  ['probe', probeRequest(TOKEN, [command, command])],
  ['run', runRequest(TOKEN, command, Buffer.from('input'))],
  ['streamed run', streamRequest(TOKEN, command, 0)],
])(
  'no part of a %s request runs unless all of it arrived',
  (kind, request) => {
    const end = request.lastIndexOf('}');
    const everyPrefix = `exec 7>&1; n=$1; while [ $n -le $2 ]; do printf "%.\${n}s" "$0" | sh >/dev/null 2>&1; n=$((n + 1)); done`;
    const output = (from: number, to: number): string =>
      spawnSync('/bin/sh', ['-c', everyPrefix, request, String(from), String(to)], { encoding: 'utf8' }).stdout;
    expect(output(1, end)).toBe('');
    expect(output(request.length, request.length)).toBe('ran\nagain\n'.repeat(kind === 'probe' ? 2 : 1));
  },
  60_000,
);
