import { InputError, unlessFaulty } from '../document/diagnostic.js';
import type { Prepared } from '../load/prepare.js';
import type { RecapEvent } from './events.js';
import { closeJournals } from './handlers/leftovers.js';
import { learnSecrets } from './known-secrets.js';
import { EXIT, type RunSettings } from './options.js';
import { RunState } from './run-state.js';
import { runPlay } from './schedule/play.js';

export interface RunResult {
  /** As the command line gives it. */
  readonly exitCode: number;
  readonly recap: RecapEvent;
}

/** Runs a prepared playbook. Failures on hosts are in the result; they are not thrown. */
export async function execute(prepared: Prepared, settings: RunSettings): Promise<RunResult> {
  const run = new RunState(prepared, settings);
  let broken = false;
  try {
    for (const play of prepared.playbook.plays)
      learnSecrets(run.resolver, play, unlessFaulty(() => prepared.hostsOf(play)) ?? []);
    run.sayLoadWarnings();
    broken = !(await runPlays(run));
    for (const fault of prepared.factCache?.save() ?? []) run.say('warning', fault);
    await closeJournals(run);
    if (!run.abort.aborted) await run.locks.release((host) => run.hosts.get(host)?.out !== 'unreachable');
  } finally {
    prepared.ansible.close();
    await run.connections.close();
  }
  const recap = recapOf(run);
  run.emit(recap);
  return { exitCode: exitCodeOf(recap, broken, run), recap };
}

/** Resolves to false if a play could not start, since something that it needs was known only then to be wrong. */
async function runPlays(run: RunState): Promise<boolean> {
  const { plays } = run.prepared.playbook;
  let stopped: string | undefined;
  let sound = true;
  for (const play of plays) {
    try {
      if (stopped === undefined && !run.interrupt.aborted) stopped = await runPlay(run, play);
      else for (const host of run.prepared.hostsOf(play)) run.unfinished.add(host);
    } catch (error) {
      if (!(error instanceof InputError) || run.hosts.size === 0) throw error;
      sound &&= stopped !== undefined;
      stopped ??= 'a play could not start';
      for (const { message, at, fix } of error.diagnostics) run.say('warning', message, { at, fix });
    }
  }
  for (const host of run.unfinished) if (hasOwnFailure(run, host)) run.unfinished.delete(host);
  if (run.unfinished.size > 0) {
    const why = run.interrupt.aborted
      ? 'it was interrupted'
      : (stopped ?? 'a task that ran once for all of them failed');
    run.say('notice', `the run did not finish on ${[...run.unfinished].join(', ')}: ${why}`);
  }
  return sound;
}

function hasOwnFailure(run: RunState, host: string): boolean {
  const { failed, unreachable } = run.host(host).counts;
  return failed + unreachable > 0;
}

function recapOf(run: RunState): RecapEvent {
  for (const host of run.unfinished) run.host(host);
  const records = [...run.hosts];
  const roundTrips = (host: string): number =>
    run.connections.of(host).reduce((sum, connection) => sum + connection.roundTrips, 0);
  return {
    type: 'recap',
    hosts: Object.fromEntries(records.map(([host, { counts }]) => [host, counts])),
    stats: Object.fromEntries(records.map(([host, { stats }]) => [host, { ...stats, roundTrips: roundTrips(host) }])),
    unfinished: [...run.unfinished],
    interrupted: run.interrupt.aborted,
    check: run.settings.check ?? false,
    durationMs: run.now(),
  };
}

function exitCodeOf({ hosts, interrupted, unfinished }: RecapEvent, broken: boolean, run: RunState): number {
  const counts = Object.values(hosts);
  if (interrupted) return EXIT.interrupted;
  const stands = (kind: 'failed' | 'unreachable'): boolean =>
    [...run.hosts.values()].some((host) => host.counts[kind] > (host.cleared?.[kind] ?? 0));
  if (stands('unreachable')) return EXIT.unreachable;
  if (broken || unfinished.length > 0 || stands('failed')) return EXIT.failed;
  // A restart that is owed is drift too, though a check may not be able to say what its handler would change.
  const owes = [...run.hosts.keys()].some((host) => run.journals.all(host).some(({ records }) => records.size > 0));
  const drifted = owes || run.leavesDifference || counts.some(({ changed }) => changed > 0);
  return run.settings.failOnChange && drifted ? EXIT.changed : EXIT.success;
}
