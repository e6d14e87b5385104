import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { type Connection, ShellError, type Target } from '../../src/transport/connection.js';
import { sh } from '../../src/transport/script.js';
import { type Sshd, startSshd } from '../support/sshd.js';
import {
  canMount,
  commandLines,
  eventually,
  has,
  isAlive,
  open,
  PASSWORD,
  pidsIn,
  plain,
  privateAccounts,
  scratch,
  text,
  write,
} from './hosts.js';

describe.skipIf(!canMount)('with accounts of its own', () => {
  let sshd: Sshd;
  beforeAll(async () => {
    const config = [
      `Banner ${write('Authorised use only\n')}`,
      'UsePAM yes',
      'PasswordAuthentication yes',
      'KbdInteractiveAuthentication yes',
    ];
    sshd = await startSshd({ hosts: 1, mounts: privateAccounts().mounts, config });
  });
  afterAll(() => sshd.stop());
  const as = (user: string): Connection => open({ ...sshd.target(), user });

  test('banners and a noisy profile stay out of results', async () => {
    expect(plain(await as('noisy').probe(sh`echo clean`))).toEqual([0, 'clean\n', '']);
  });

  test.skipIf(!has('tcsh'))('the login shell need not be POSIX', async () => {
    expect(await text(as('cshell').run(sh`x='hi!'; echo "$x $SHELL"`))).toBe('hi! /usr/bin/tcsh\n');
  });

  test('an account without a shell says so', async () => {
    await expect(as('shut').probe(sh`true`)).rejects.toThrow(/login shell exited.*not available/);
  });

  describe.skipIf(!has('sudo'))('sudo', () => {
    test('is entered once for each user', async () => {
      const host = as('free');
      const who = (user: string): Promise<string> => text(host.probe(sh`echo $(id -un) $$`, { become: { user } }));
      const first = await Promise.all([who('root'), who('barred')]);
      expect(first.map((line) => line.split(' ')[0])).toEqual(['root', 'barred']);
      expect(await Promise.all([who('root'), who('barred')])).toEqual(first);
    });

    test('is not used to become the login user', async () => {
      expect(await text(as('barred').run(sh`id -un`, { become: { user: 'barred' } }))).toBe('barred\n');
    });

    test('takes a password, which reaches neither the process list nor the script', async () => {
      const become = { user: 'root', password: PASSWORD };
      const output = await as('careful').run(sh`id -un; cat`, { become, stdin: Buffer.alloc(20_000, 'x') });
      expect(plain(output)).toEqual([0, `root\n${'x'.repeat(20_000)}`, '']);
      expect(commandLines()).not.toContain(PASSWORD);
    });

    test('never runs a password that was not asked for', async () => {
      const file = join(scratch(), 'ran');
      const become = { user: 'root', password: `touch ${file}` };
      expect(plain(await as('free').run(sh`id -un; test -e ${file}`, { become }))).toEqual([1, 'root\n', '']);
    });

    test.each([
      ['careful', undefined, /password is required\. Pass -K/],
      ['careful', 'wrong', /did not accept the password/],
      ['strict', undefined, /password is required\. Pass -K/],
      ['strict', 'wrong', /did not accept the password/],
      ['barred', PASSWORD, /not in the sudoers/],
      ['careful', 'two\nlines', /line break/],
    ])('explains a refusal of %s with the password %j', async (user, password, message) => {
      const running = as(user).run(sh`true`, { become: { user: 'root', password } });
      await expect(running).rejects.toThrow(message);
      await expect(running).rejects.toThrow(ShellError);
    });

    describe.each([
      ['seated', undefined],
      ['strict', PASSWORD],
    ])('under requiretty, as %s', (user, password) => {
      const become = { user: 'root', password };

      test('a probe, a lock and a run each get in, and the run happens once', async () => {
        expect(plain(await as(user).probe(sh`id -un; echo e >&2`, { become }))).toEqual([0, 'root\n', 'e\n']);
        expect(await as(user).lock(sh`${scratch()}`, 'play', 'me', become)).toMatchObject({ held: true });
        const file = write('');
        const stdin = randomBytes(3_000_000);
        const output = await as(user).run(sh`echo ran >>${file}; cat`, { become, stdin });
        expect([output.stdout.equals(stdin), readFileSync(file, 'utf8')]).toEqual([true, 'ran\n']);
      });

      test('a script has no terminal to wait on, its daemon lives on, and an abort ends it', async () => {
        const host = as(user);
        expect((await host.run(sh`: </dev/tty`, { become })).rc).not.toBe(0);
        const daemon = Number(await text(host.run(sh`sleep 100 >/dev/null 2>&1 & echo $!`, { become })));
        onTestFinished(() => void process.kill(daemon));
        const file = join(scratch(), 'pids');
        const stop = new AbortController();
        const running = host.run(sh`sleep 100 & echo $! $$ >${file}; wait`, { become, signal: stop.signal });
        const pids = await pidsIn(file);
        stop.abort(new Error('enough'));
        await expect(running).rejects.toThrow('enough');
        await host.close();
        await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
        expect(isAlive(daemon)).toBe(true);
      });
    });

    test('an abort ends what root runs, even if it ignores TERM', async () => {
      const file = join(scratch(), 'pids');
      const stop = new AbortController();
      const script = sh`trap '' TERM; sleep 100 & echo $! >${file}; wait`;
      const running = as('free').run(script, { become: { user: 'root' }, signal: stop.signal });
      const pids = await pidsIn(file);
      stop.abort(new Error('enough'));
      await expect(running).rejects.toThrow('enough');
      await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
    });
  });

  describe('passwords', () => {
    const withPassword = (password: string | undefined, args = ''): Target => {
      const target = sshd.target();
      const sshArgs = `${target.sshArgs} -o PubkeyAuthentication=no ${args}`;
      return { ...target, user: 'barred', privateKeyFile: undefined, password, sshArgs };
    };

    test.each(['password', 'keyboard-interactive'])('log in by %s', async (method) => {
      const host = open(withPassword(PASSWORD, `-o PreferredAuthentications=${method}`));
      expect(await text(host.probe(sh`id -un`))).toBe('barred\n');
    });

    test('a wrong one is tried once', async () => {
      await expect(open(withPassword('wrong')).probe(sh`true`)).rejects.toThrow(/as barred\. Tried password\. /);
    });

    test('a missing one is named as the fix', async () => {
      await expect(open(withPassword(undefined)).probe(sh`true`)).rejects.toThrow(/pass -k for a password/);
    });

    test('a second factor is asked of the operator', async () => {
      const config = [
        'UsePAM yes',
        'KbdInteractiveAuthentication yes',
        'AuthenticationMethods publickey,keyboard-interactive',
      ];
      const strict = await startSshd({ hosts: 1, mounts: privateAccounts().mounts, config });
      onTestFinished(strict.stop);
      const host = open({ ...strict.target(), user: 'barred' }, { prompt: async () => PASSWORD });
      expect(await text(host.probe(sh`id -un`))).toBe('barred\n');
    });
  });

  test('nothing needs a writable disk', async () => {
    const mounts = 'for each in /tmp /var/tmp /dev/shm; do mount --bind -o ro $each $each; done';
    const readOnly = await startSshd({ hosts: 1, mounts });
    onTestFinished(readOnly.stop);
    const host = open(readOnly.target());
    const output = await host.run(sh`wc -c; mktemp -p /tmp 2>/dev/null`, { stdin: Buffer.alloc(100_000) });
    expect(plain(output)).toEqual([1, '100000\n', '']);
    await expect(host.lock(sh`/tmp`, 'x', 'me')).rejects.toThrow(/cannot take the lock "x".*Read-only/);
  });
});
