import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { asyncStatus } from '../../../src/modules/commands/async-status.js';
import { command } from '../../../src/modules/commands/command.js';
import { reboot } from '../../../src/modules/commands/reboot.js';
import { script } from '../../../src/modules/commands/script.js';
import { shell } from '../../../src/modules/commands/shell.js';
import { splitWords } from '../../../src/modules/commands/words.js';
import { quote, sh } from '../../../src/transport/script.js';
import { runModule } from '../../support/module.js';
import { folder } from '../files/hosts.js';

describe('command', () => {
  test('needs no probe, and under --check is skipped', async () => {
    const file = join(folder(), 'made');
    expect(await runModule(command, { argv: ['touch', file] }, { check: true })).toMatchObject({
      result: { skipped: true },
      probes: 0,
    });
    expect(existsSync(file)).toBe(false);
    expect(await runModule(command, { argv: ['touch', file] })).toMatchObject({
      result: { changed: true },
      probes: 0,
      runs: 1,
    });
  });

  test('with `creates` is one probe once it has run, and --check says whether it would', async () => {
    const args = { cmd: 'touch "a b.done"', chdir: folder(), creates: 'a *.done' };
    const { result } = await runModule(command, args, { check: true });
    expect([result.changed, result.skipped]).toEqual([true, undefined]);
    await runModule(command, args);
    expect(await runModule(command, args)).toMatchObject({ result: { changed: false, rc: 0 }, probes: 1, runs: 0 });
  });

  test('never runs shell syntax, in its words or in its guards', async () => {
    const chdir = folder();
    const evil = '$(touch one) `touch two` ; touch three > four ${X:-$(touch five)} [$(touch six)]';
    const { result } = await runModule(command, { cmd: `echo ${evil}`, chdir, creates: evil });
    expect(result.stdout).toBe(evil);
    expect(readdirSync(chdir)).toEqual([]);
  });

  test('passes any text on as one argument', async () => {
    const words = fc
      .sample(fc.string({ unit: 'binary' }), { seed: 1, numRuns: 150 })
      .concat(fc.sample(fc.string(), { seed: 1, numRuns: 150 }));
    const argv = words.map((word) => word.replaceAll('\0', ''));
    const { result } = await runModule(command, { argv: ['printf', '%s\\0', ...argv], expand_argument_vars: false });
    expect(String(result.stdout).split('\0').slice(0, -1)).toEqual(argv);
    expect(splitWords(argv.map(quote).join(' '))).toEqual(argv);
  });

  test('says which quote is not closed', async () => {
    expect((await runModule(command, { cmd: "echo it's" })).result.msg).toBe("the command has an unclosed '");
  });
});

describe('shell', () => {
  test.each(['/bin/sh', '/bin/bash'])(
    'in %s keeps its text out of the process list and of its children',
    async (executable) => {
      const cmd = ': open-sesame-$((6 * 7)); cat /proc/$$/cmdline /proc/$PPID/cmdline; env';
      const { result } = await runModule(shell, { cmd, executable });
      expect(result.stdout).toContain(executable);
      expect(result.stdout).not.toContain('open-sesame');
    },
  );

  test('gives text to an interpreter that is no shell, and still passes stdin', async () => {
    const { result } = await runModule(shell, {
      cmd: 'print "$0 ", scalar <STDIN>',
      executable: 'perl',
      stdin: 'hello',
    });
    expect(result.stdout).toBe('/dev/fd/3 hello');
  });
});

test('script runs in one round trip and leaves nothing behind', async () => {
  const [home, files] = [folder(), folder({ 'my script': 'echo "$1|$2"; exit 3\n' })];
  const run = await runModule(
    script,
    { cmd: `'my script' "a b" $WHO` },
    { folder: files, env: { HOME: home, WHO: 'me' } },
  );
  expect(run).toMatchObject({ result: { rc: 3, failed: true, stdout: 'a b|me\n' }, probes: 0, runs: 1 });
  expect(readdirSync(home)).toEqual([]);
});

describe('a background job', () => {
  const options = (state: string, limit: number, poll: number) => ({
    context: { stateFolder: sh`${state}`, background: { limit, poll } },
  });

  test('is waited for, gives the result of its command, and is then forgotten', async () => {
    const state = folder();
    const { result } = await runModule(
      shell,
      { cmd: 'cat; echo "$WHO" >&2; exit 4', stdin: 'in' },
      { ...options(state, 100, 1), env: { WHO: 'me' } },
    );
    expect(result).toMatchObject({ finished: true, failed: true, rc: 4, stdout: 'in', stderr: 'me' });
    expect(readdirSync(join(state, 'jobs'))).toEqual([]);
  });

  test('outlives its connection, and async_status follows it', async () => {
    const [state, chdir] = [folder(), folder()];
    const cmd = 'until [ -e go ]; do sleep 0.1; done; echo done';
    const jid = String((await runModule(shell, { cmd, chdir }, options(state, 100, 0))).result.ansible_job_id);
    const status = async (mode = 'status') =>
      (await runModule(asyncStatus, { jid, mode }, options(state, 0, 0))).result;
    expect(await status()).toMatchObject({ started: true, finished: false });
    writeFileSync(join(chdir, 'go'), '');
    await expect
      .poll(status, { timeout: 60_000 })
      .toMatchObject({ finished: true, changed: true, rc: 0, stdout: 'done', cmd });
    await status('cleanup');
    expect(await status()).toMatchObject({ failed: true, msg: 'could not find job' });
  });

  test('is stopped at its limit, with its children', async () => {
    const { result } = await runModule(shell, { cmd: 'sleep 1000 & echo $!; wait' }, options(folder(), 2, 1));
    expect(result).toMatchObject({ failed: true, msg: 'the job was stopped at its limit of 2 s' });
    const alive = async () =>
      (await runModule(command, { argv: ['cat', `/proc/${result.stdout}/cmdline`] })).result.stdout;
    await expect.poll(alive, { timeout: 60_000 }).not.toContain('sleep');
  });
});

test('reboot refuses the machine that tsplay runs on', async () => {
  const file = join(folder(), 'asked');
  const { result } = await runModule(reboot, { reboot_command: `touch ${file}`, reboot_timeout: 0 });
  expect(result.msg).toBe('refusing to reboot the machine that tsplay itself runs on');
  expect(existsSync(file)).toBe(false);
});
