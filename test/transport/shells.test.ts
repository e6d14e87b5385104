import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable, Writable } from 'node:stream';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../src/transport/connect.js';
import { type Connection, ShellError } from '../../src/transport/connection.js';
import { INLINE_INPUT_LIMIT } from '../../src/transport/protocol.js';
import { Script, sh } from '../../src/transport/script.js';
import { dial } from '../../src/transport/ssh/client.js';
import { startProxy } from '../support/proxy.js';
import { startSshd } from '../support/sshd.js';
import {
  canMount,
  client,
  commandLines,
  eventually,
  has,
  isAlive,
  open,
  pidsIn,
  plain,
  type Server,
  scratch,
  startBusyboxHost,
  text,
} from './hosts.js';

async function openssh(mounts?: string): Promise<Server> {
  const sshd = await startSshd({ hosts: 1, mounts });
  return { target: sshd.target(), stop: sshd.stop };
}

const local = async (): Promise<Server> => ({ target: { kind: 'local', address: 'localhost' }, async stop() {} });

const HOSTS: [name: string, available: boolean, start: () => Promise<Server>][] = [
  ['the controller', true, local],
  ['OpenSSH', true, () => openssh()],
  ['OpenSSH with bash as sh', canMount, () => openssh('mount --bind /bin/bash "$(readlink -f /bin/sh)"')],
  ['dropbear with busybox', canMount && has('dropbear') && has('busybox'), startBusyboxHost],
];

const sha256 = (data: Buffer): string => createHash('sha256').update(data).digest('hex');
const word = fc
  .string({
    unit: fc.oneof(
      fc.constantFrom(...'\'"\\$`\n\r\t %!*{}();&|#~-\x01\x1e\x7f\x81'),
      fc.string({ unit: 'binary', minLength: 1, maxLength: 1 }),
    ),
  })
  .filter((value) => !value.includes('\0'));

for (const [name, available, start] of HOSTS.slice(client.name ? 1 : 0)) {
  describe.skipIf(!available)(`on ${name}`, () => {
    let server: Server;
    let host: Connection;
    beforeAll(async () => {
      server = await start();
      host = connect({ client: client.name, ...server.target }, { warn() {} });
    });
    afterAll(async () => {
      await host.close();
      await server.stop();
    });

    describe.each(['probe', 'run'] as const)('%s', (method) => {
      test('gives the status and both outputs, with or without a final newline', async () => {
        expect(plain(await host[method](sh`printf out; echo err >&2; exit 255`))).toEqual([255, 'out', 'err\n']);
        expect(plain(await host[method](sh``))).toEqual([0, '', '']);
      });

      test('survives syntax errors, readers of stdin and closed outputs', async () => {
        for (const broken of ['if', "echo 'open", '}', ')', '"']) {
          expect((await host[method](new Script(broken))).rc).not.toBe(0);
        }
        expect(plain(await host[method](sh`cat; read -r x; exec >&- 2>&-; exit 4`))).toEqual([4, '', '']);
        expect(await text(host[method](sh`echo alive # comment`))).toBe('alive\n');
      });

      test('leaks nothing into the next script', async () => {
        const state = sh`pwd; umask; echo "$a $B $- $#"; command -v f; trap`;
        const before = await text(host[method](state));
        await host[method](sh`cd /proc; umask 777; a=1; f() { :; }; trap : USR2; set -eu -- x`, { env: { B: '2' } });
        expect(await text(host[method](state))).toBe(before);
      });

      test('passes any string as an argument and in the environment', async () => {
        const property = fc.asyncProperty(word, word, async (argument, value) => {
          const script = sh`printf %s ${argument}; sh -c 'printf %s "$V"' >&2`;
          expect(plain(await host[method](script, { env: { V: value } }))).toEqual([0, argument, value]);
        });
        await fc.assert(property, { seed: 1, numRuns: 30 });
      });

      test('stops a script whose output is over the limit', async () => {
        await expect(host[method](sh`cat /dev/zero`)).rejects.toThrow(/more than 32 MiB to standard output/);
        expect(await text(host[method](sh`echo next`))).toBe('next\n');
      });
    });

    test('any bytes go in and come out', async () => {
      const sizes = fc.oneof(
        fc.nat(300),
        fc.integer({ min: -2, max: 9000 }).map((n) => INLINE_INPUT_LIMIT + n),
      );
      const inputs = sizes.chain((size) => fc.uint8Array({ minLength: size, maxLength: size }));
      const file = join(scratch(), 'bytes');
      const property = fc.asyncProperty(inputs, async (bytes) => {
        const stdin = Buffer.from(bytes);
        const ran = await host.run(sh`tee ${file}; cat ${file} >&2`, { stdin });
        const probed = await host.probe(sh`cat ${file}`);
        expect([ran.stdout, ran.stderr, probed.stdout].map(sha256)).toEqual(Array(3).fill(sha256(stdin)));
      });
      const everyByte = Uint8Array.from({ length: 256 }, (_, byte) => (byte + 45) % 256);
      await fc.assert(property, { seed: 2, numRuns: 12, examples: [[everyByte]] });
    });

    test('probes of one turn share a round trip and keep their own results', async () => {
      const before = host.roundTrips;
      const numbers = Array.from({ length: 250 }, (_, n) => n);
      const outputs = await Promise.all(numbers.map((n) => host.probe(sh`printf ${n}; echo e${n} >&2; exit ${n}`)));
      expect(outputs.map(plain)).toEqual(numbers.map((n) => [n, `${n}`, `e${n}\n`]));
      expect(host.roundTrips - before).toBe(1);
    });

    test('runs overlap', async () => {
      const fifo = join(scratch(), 'fifo');
      await host.run(sh`mkfifo ${fifo}`);
      const [read] = await Promise.all([text(host.run(sh`cat ${fifo}`)), host.run(sh`echo met >${fifo}`)]);
      expect(read).toBe('met\n');
    });

    test('streams in and out, at the pace of a slow reader', async () => {
      const chunks = Array.from({ length: 80 }, () => randomBytes(65_000));
      const whole = Buffer.concat(chunks);
      const received = createHash('sha256');
      let backlog = 0;
      const stdout = new Writable({
        write(chunk: Buffer, _encoding, done) {
          received.update(chunk);
          backlog = Math.max(backlog, this.writableLength);
          setImmediate(done);
        },
      });
      const stdin = { size: whole.length, open: () => Readable.from(chunks) };
      expect(plain(await host.run(sh`cat`, { stdin, stdout }))).toEqual([0, '', '']);
      await new Promise((resolve) => stdout.end(resolve));
      expect(received.digest('hex')).toBe(sha256(whole));
      expect(backlog).toBeLessThan(whole.length / 2);
    });

    test('a reader that fails ends the script', async () => {
      const stdout = new Writable({ write: (_chunk, _encoding, done) => done(new Error('disk full')) });
      await expect(host.run(sh`cat /dev/zero`, { stdout })).rejects.toThrow('disk full');
    });

    test('input that a script does not read is never run', async () => {
      const file = join(scratch(), 'ran');
      for (const repeats of [1, 500, 3000, 100_000]) {
        const stdin = Buffer.from(`touch ${file}\n`.repeat(repeats));
        expect((await host.run(sh`exit 7`, { stdin })).rc).toBe(7);
        expect(await text(host.run(sh`echo next`))).toBe('next\n');
      }
      expect(existsSync(file)).toBe(false);
    });

    test('input of the wrong size, or that fails, fails the run', async () => {
      const giving = (size: number) => ({ size: 10, open: () => Readable.from([Buffer.alloc(size)]) });
      await expect(host.run(sh`cat`, { stdin: giving(4) })).rejects.toThrow('ended after 4 of its 10 bytes');
      await expect(host.run(sh`cat`, { stdin: giving(11) })).rejects.toThrow(ShellError);
    });

    test('a daemon that keeps the output neither blocks, nor leaks, nor dies', async () => {
      const own = open(server.target);
      const folder = scratch();
      const daemon = sh`while [ -d ${folder} ]; do echo noise; echo noise >&2; echo >>${folder}/beats; sleep 0.02; done`;
      const pid = Number(/pid (\d+)/.exec(await text(own.run(sh`{ ${daemon}; } & echo "pid $!"`)))?.[1]);
      onTestFinished(() => void process.kill(pid));
      expect(plain(await own.run(sh`sleep 0.1; echo mine`))).toEqual([0, 'mine\n', '']);
      await own.close();
      const beats = (): number => readFileSync(join(folder, 'beats')).length;
      const atClose = beats();
      await eventually(() => expect(beats()).toBeGreaterThan(atClose + 5));
    });

    test('scripts, environment and input stay out of the process list', async () => {
      const secret = randomBytes(8).toString('hex');
      const folder = scratch();
      const script = sh`x=${secret}; echo $$ >${folder}/pid; until [ -e ${folder}/go ]; do sleep 0.02; done`;
      const running = host.run(script, { env: { SECRET: secret }, stdin: Buffer.from(secret) });
      await pidsIn(join(folder, 'pid'));
      expect(commandLines()).not.toContain(secret);
      writeFileSync(join(folder, 'go'), '');
      await running;
    });

    test('an abort ends the tree and its orphans, runs traps, and spares earlier daemons', async () => {
      const own = open(server.target);
      const folder = scratch();
      const daemon = Number(await text(own.run(sh`sleep 100 >/dev/null 2>&1 & echo $!`)));
      onTestFinished(() => void process.kill(daemon));
      const stop = new AbortController();
      const script = sh`cd ${folder}; touch temporary; trap 'rm temporary; exit' TERM
        orphan=$(sleep 100 >/dev/null & echo $!); setsid sleep 100 & other=$!
        sh -c 'sleep 100 & echo $0 $1 $$ $! >pids; wait' $orphan $other`;
      const running = own.run(script, { signal: stop.signal });
      const pids = await pidsIn(join(folder, 'pids'));
      stop.abort(new Error('enough'));
      await expect(running).rejects.toThrow('enough');
      await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
      expect(existsSync(join(folder, 'temporary'))).toBe(false);
      expect(isAlive(daemon)).toBe(true);
    });

    test('a script that leaves no daemon is answered, followed by its probe, and killed if it ignores an abort', async () => {
      const own = open(server.target);
      const [file, stop] = [join(scratch(), 'pids'), new AbortController()];
      const options = { leavesNoDaemon: true, thenProbe: { script: sh`cat ${file}` }, signal: stop.signal };
      const output = await own.run(sh`cat >${file}; echo o; echo e >&2; exit 3`, {
        ...options,
        stdin: Buffer.from('x'),
      });
      expect([plain(output), await text(output.probed), own.roundTrips]).toEqual([[3, 'o\n', 'e\n'], 'x', 1]);

      const running = own.run(sh`trap '' TERM; sleep 100 & echo $! >${file}; wait`, options);
      const pids = await pidsIn(file);
      stop.abort(new Error('enough'));
      await expect(running).rejects.toThrow('enough');
      await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
    });

    test('an abort that comes while the script is starting still ends it', async () => {
      const duration = `30.${randomBytes(4).readUInt32BE()}`;
      for (let round = 0; round < 5; round++) {
        await host.run(sh`true`);
        const stop = new AbortController();
        const running = host.run(sh`sleep ${duration}`, { signal: stop.signal });
        setImmediate(() => stop.abort(new Error('enough')));
        await expect(running).rejects.toThrow('enough');
      }
      await host.run(sh`true`);
      expect(commandLines().includes(duration)).toBe(false);
    });

    test('aborting one probe leaves the others of its batch their answers', async () => {
      const file = join(scratch(), 'pid');
      const stop = new AbortController();
      const stuck = host.probe(sh`sleep 100 & echo $! >${file}; wait`, { signal: stop.signal });
      const behind = host.probe(sh`echo behind`);
      const pids = await pidsIn(file);
      stop.abort(new Error('enough'));
      await expect(stuck).rejects.toThrow('enough');
      expect(await text(behind)).toBe('behind\n');
      await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
    });

    test('a script that kills its shell is reported, and the next one runs', async () => {
      await expect(host.run(sh`kill -9 $$; sleep 100`)).rejects.toMatchObject({ outcomeUnknown: true });
      expect(await text(host.run(sh`echo next`))).toBe('next\n');
    });

    test.skipIf(start === local)(
      'a shell starts although another ends between its channel and its command',
      async () => {
        const { target } = server;
        const proxy = await startProxy(target.address, target.port, { latencyMs: 150 });
        onTestFinished(proxy.stop);
        const alias = `-o HostKeyAlias=[${target.address}]:${target.port}`;
        const relayed = { ...target, client: client.name, port: proxy.port, sshArgs: `${target.sshArgs} ${alias}` };
        const link = await dial(relayed, { warn() {} }, new AbortController().signal);
        onTestFinished(() => link.close());
        await link.open('sleep 0.22');
        const next = await link.open('cat');
        next.stdin.write('next\n');
        expect(String(await once(next.stdout, 'data'))).toBe('next\n');
      },
    );

    test('a lock excludes others, names its holder, and is not inherited by a daemon', async () => {
      const folder = sh`${join(scratch(), 'new folder')}`;
      const own = open(server.target);
      expect(await own.lock(folder, 'a/b', "Ann's run")).toMatchObject({ held: true });
      expect(await host.lock(folder, 'a/b', 'rival')).toEqual({ held: false, holder: "Ann's run" });
      const daemon = Number(await text(own.run(sh`sleep 100 >/dev/null 2>&1 & echo $!`)));
      onTestFinished(() => void process.kill(daemon));
      await own.close();
      const attempt = await host.lock(folder, 'a/b', 'rival');
      expect(attempt.held).toBe(true);
      if (attempt.held) await attempt.release();
      expect(await own.lock(folder, 'a/b', 'again')).toMatchObject({ held: true });
    });
  });
}

test('an environment variable that no shell can hold is refused', async () => {
  const host = open({ kind: 'local', address: 'localhost' });
  await expect(host.run(sh`true`, { env: { 'a;b': '' } })).rejects.toThrow('"a;b" cannot name an environment');
  await expect(host.probe(sh`true`, { env: { A: '\0' } })).rejects.toThrow('holds a NUL');
});

test('a script waits a moment for a shell that has only early probes left, and then starts another', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const host = open({ kind: 'local', address: 'localhost' });
  const shell = sh`echo $$`;
  const behind = (early: Script) => {
    host.probe(early, { ahead: true }).catch(() => {});
    return text(host.probe(shell));
  };
  const first = await behind(sh`sleep 0.3`);
  expect(await text(host.run(shell))).toBe(first);

  await behind(sh`sleep 100`);
  const next = text(host.run(shell));
  await vi.advanceTimersByTimeAsync(100);
  expect(await next).not.toBe(first);
  vi.useRealTimers();
});
