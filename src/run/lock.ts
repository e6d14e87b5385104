import { hostname, userInfo } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { unlessFaulty } from '../document/diagnostic.js';
import { TaskFailure } from '../modules/module.js';
import type { Play, Step } from '../playbook/model.js';
import { playSurroundings } from '../playbook/surroundings.js';
import type { Script } from '../transport/script.js';
import type { HostScope } from '../vars/resolver.js';
import type { Access } from './connections.js';
import { keywordValue, numberKeyword } from './keywords.js';
import { DEFAULT_LOCK_TIMEOUT } from './options.js';
import type { RunState } from './run-state.js';
import { beginReport, type Lockstep } from './schedule/lockstep.js';
import { stateFolder } from './state-folder.js';

const RETRY_MS = 500;

/** One lock on one host. */
interface Wanted {
  readonly host: string;
  readonly name: string;
  readonly access: Access;
  readonly folder: Script;
  readonly seconds: number;
  /** Set for a lock that is taken before its play or batch. If it cannot be had, it is tried again then. */
  readonly early: boolean;
  fail(error: unknown): void;
}

/**
 * Takes the batch's locks, and keeps them until the run ends. The run's first locks bring along all that later batches
 * and plays are known to need. All are tried at once. If any is busy, the others are let go and all are taken in name
 * order, so that two runs can never each hold what the other needs.
 */
export async function takeLocks(lockstep: Lockstep): Promise<void> {
  const { play, run } = lockstep.play;
  if (!play.lock || run.settings.check) return;
  const byKey = new Map<string, Wanted>();
  for (const each of [...laterLocks(run, play), ...ownLocks(lockstep)]) byKey.set(`${each.host}\0${each.name}`, each);
  run.hasLocked = true;
  const wanted = [...byKey]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, each]) => each)
    .filter((each) => !isHeld(run, each));
  const first = await Promise.all(
    wanted.map((each) =>
      run.forks
        .use(each.host, () => attempt(run, each))
        .then(
          (busy) => ({ each, busy }),
          (error: unknown) => each.fail(error),
        ),
    ),
  );
  const reached = first.flatMap((result) => result ?? []);
  if (reached.every(({ busy }) => busy === undefined)) return;
  await Promise.allSettled(reached.map(({ each }) => release(run, each)));
  const started = Date.now();
  for (const { each } of reached) await waitForLock(run, each, started).catch(each.fail);
}

function ownLocks(lockstep: Lockstep): Wanted[] {
  const { play, run } = lockstep.play;
  // No ignore_errors lets a play go ahead without its lock.
  const { ignore_errors: _, ...options } = play.settings.options;
  const at = play.lock?.at ?? play.at;
  const step: Step = { kind: 'flush', last: false, name: 'Take the lock', at, settings: { ...play.settings, options } };
  return lockstep.hosts.flatMap((host) => {
    const fail = (error: unknown): void => beginReport(step, host, lockstep).fault(error);
    try {
      return [{ ...describe(run, play, host.play.scope(host, play.settings)), early: false, fail }];
    } catch (error) {
      fail(error);
      return [];
    }
  });
}

function laterLocks(run: RunState, from: Play): Wanted[] {
  if (run.hasLocked) return [];
  const { plays } = run.prepared.playbook;
  return plays
    .slice(plays.indexOf(from))
    .filter((play) => play.lock && play.prompts.length === 0 && play.varsFiles.every((entry) => 'layers' in entry))
    .filter((play) => play !== from || play.serial)
    .flatMap((play) =>
      (unlessFaulty(() => run.prepared.hostsOf(play)) ?? [])
        .filter((host) => !run.hosts.get(host)?.out)
        .flatMap(
          (host) => unlessFaulty(() => describe(run, play, run.resolver.scope(host, playSurroundings(play)))) ?? [],
        ),
    )
    .map((each) => ({ ...each, early: true, fail: (): void => undefined }))
    .reverse();
}

function describe(run: RunState, play: Play, scope: HostScope): Omit<Wanted, 'early' | 'fail'> {
  return {
    host: scope.host,
    name: String(keywordValue('lock', play.lock, { type: 'str' }, scope)),
    access: run.connections.access(scope, play.settings),
    folder: stateFolder(scope),
    seconds: run.settings.lockTimeout ?? numberKeyword('lock_timeout', play.lockTimeout, scope) ?? DEFAULT_LOCK_TIMEOUT,
  };
}

/** An early lock does not count if the play has since come to reach the host in another way. */
function isHeld(run: RunState, { host, name, access, folder }: Wanted): boolean {
  const held = run.locks.of(host).get(name);
  if (held?.guess === run.journals.of(host, access, folder)) held.guess = undefined;
  return held !== undefined && held.guess === undefined;
}

async function release(run: RunState, { host, name }: Wanted): Promise<void> {
  const held = run.locks.of(host).get(name);
  run.locks.of(host).delete(name);
  await held?.lock.release();
}

async function waitForLock(run: RunState, wanted: Wanted, started: number): Promise<void> {
  const { seconds, host } = wanted;
  while (!run.interrupt.aborted) {
    const busy = await attempt(run, wanted);
    if (busy === undefined) return;
    if (Date.now() - started >= seconds * 1000)
      throw new TaskFailure(`${busy}. Gave up after ${seconds} s; --lock-timeout sets how long to wait.`);
    run.say('notice', `${busy}; waiting up to ${seconds} s`, { host });
    await sleep(RETRY_MS);
  }
}

/** One try. Resolves to who has the lock, if another run does. */
async function attempt(run: RunState, wanted: Wanted): Promise<string | undefined> {
  const { host, name, access, folder, early } = wanted;
  await release(run, wanted);
  const journal = run.journals.of(host, access, folder);
  const holder = `${operator()}@${hostname()} (pid ${process.pid}) since ${new Date().toISOString()}`;
  const lock = await access.connection.lock(folder, `${name}@${host}`, holder, access.become, journal.listing);
  if (!early) run.host(host).reached = true;
  if (!lock.held) return `the lock "${name}" is held by ${lock.holder.trim() || 'another run'}`;
  run.locks.of(host).set(name, { lock, guess: early ? journal : undefined });
  // Whoever held the lock may have changed the host since an earlier play looked.
  run.changes.note({ host });
  for (const each of run.journals.all(host)) each.forget();
  if (lock.output) journal.accept(lock.output);
  return undefined;
}

function operator(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a user id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}
