import { InputError, inputError } from '../../document/diagnostic.js';
import { type Dict, put } from '../../document/value.js';
import { graphOf } from '../../graph/order.js';
import { batchesOf } from '../../load/batches.js';
import type { Flush, Play, Settings, VarsPrompt } from '../../playbook/model.js';
import { playName } from '../../playbook/names.js';
import { loadVarsFile } from '../../playbook/play.js';
import { playSurroundings } from '../../playbook/surroundings.js';
import { unlessUndefined } from '../../template/source.js';
import { toText } from '../../template/text.js';
import type { Layer } from '../../vars/layer.js';
import { resolveRaw, valueLayer } from '../../vars/resolve.js';
import type { HostScope } from '../../vars/resolver.js';
import { flush } from '../handlers/flush.js';
import { selectionIdOf } from '../handlers/identity.js';
import { Notifications } from '../handlers/notifications.js';
import { keywordValue, numberKeyword } from '../keywords.js';
import { takeLocks } from '../lock.js';
import type { RunState } from '../run-state.js';
import { stateFolder } from '../state-folder.js';
import { dispatch } from './dispatch.js';
import { FailureScope } from './failure-scope.js';
import { admitted, beginReport, type Lockstep } from './lockstep.js';
import { type PlayHost, PlayState } from './play-state.js';
import { runStep } from './scheduler.js';

/** Runs a play batch by batch. Resolves to why the whole run must stop, if it must. */
export async function runPlay(run: RunState, play: Play): Promise<string | undefined> {
  const matched = run.prepared.hostsOf(play);
  const hosts = matched.filter((host) => !run.hosts.get(host)?.out);
  const scope = run.resolver.scope('localhost', playSurroundings(play));
  const name = run.mask(toText(unlessUndefined(() => play.name && resolveRaw(play.name, scope)) ?? playName(play)));
  if (hosts.length === 0) {
    run.say(
      'notice',
      `the play "${name}" is skipped: ${matched.length > 0 ? 'all its hosts have failed' : 'no host matches it'}`,
    );
    return undefined;
  }
  const vars = [...play.vars, ...(await answers(run, play))];
  const batches = batchesOf(hosts, play.serial && resolveRaw(play.serial.raw, scope), play.serial?.at);
  for (const [index, batch] of batches.entries()) {
    const state = new PlayState(run, play, name, matched, [
      ...vars,
      ...play.varsFiles.flatMap((entry) => ('layers' in entry ? entry.layers : [])),
    ]);
    state.maxFailPercentage = numberKeyword('max_fail_percentage', withoutPercent(play.maxFailPercentage), scope);
    state.hosts.push(...batch.map((each) => newHost(each, state)));
    run.emit({ type: 'play', play: name, hosts: batch, ...(play.brief && { brief: true }) });
    await runBatch(state, vars);
    const allOut = batch.every((host) => run.host(host).out);
    const stopped =
      state.stopped ??
      (allOut ? `every host of ${batches.length > 1 ? 'a batch of ' : ''}the play "${name}" failed` : undefined);
    if (stopped !== undefined || run.interrupt.aborted) {
      for (const host of batches.slice(index + 1).flat()) run.unfinished.add(host);
      return stopped;
    }
    if (state.ended) break;
  }
  return undefined;
}

function withoutPercent(definition: Play['maxFailPercentage']): Play['maxFailPercentage'] {
  return typeof definition?.raw === 'string' ? { ...definition, raw: definition.raw.replace(/%$/, '') } : definition;
}

function newHost(name: string, play: PlayState): PlayHost {
  const { run } = play;
  run.host(name);
  const scope = (settings: Settings, locals: Dict): HostScope => play.scope(host, settings, locals);
  const notifications = new Notifications({
    host: name,
    play: play.play,
    playbook: run.prepared.playbook,
    selectionId: selectionIdOf(run.settings),
    check: run.settings.check ?? false,
    dropOwed: run.settings.dropOwed ?? [],
    scope,
    mask: (text) => run.mask(text),
    emit: (event) => run.emit(event),
    takesPartIn: (other) => unlessUndefined(() => run.prepared.hostsOf(other).includes(name)) ?? true,
    journal() {
      const own = scope(play.play.settings, {});
      return run.journals.of(name, run.connections.access(own, play.play.settings), stateFolder(own));
    },
  });
  const host: PlayHost = {
    name,
    play,
    run,
    notifications,
    ended: false,
    leftRoles: new Set(),
    rolesRun: new Set(),
    onceCounts: new Map(),
    tasksRun: 0,
  };
  return host;
}

async function runBatch(state: PlayState, vars: readonly Layer[]): Promise<void> {
  const { run, play, hosts } = state;
  const failures = new FailureScope('play');
  const lockstep: Lockstep = {
    play: state,
    hosts,
    failures,
    graph: graphOf(play.body),
    ends: new Map(),
    locals: new Map(),
    depth: 0,
  };
  readVarsFiles(lockstep, vars, false);
  await takeLocks(lockstep);
  const locksteps =
    play.strategy === 'free'
      ? hosts.map((host) => ({ ...lockstep, hosts: [host], ends: new Map(), alone: true }))
      : [lockstep];
  await Promise.all(
    locksteps.map(async (own) => {
      await gatherFacts(own);
      readVarsFiles(own, vars, true);
      await runStep(play.body, own);
    }),
  );
  if (run.settings.forceHandlers || (play.forceHandlers ?? run.prepared.config?.forceHandlers)) {
    const step: Flush = { kind: 'flush', last: false, at: play.at, settings: play.settings };
    await flush(step, 'midway', { ...lockstep, failures: new FailureScope('cleanup', failures) }, runStep);
  }
  for (const host of hosts) {
    const { name, notifications } = host;
    if (failures.cutShort.has(host)) run.unfinished.add(name);
    const owed = run.settings.check ? [] : notifications.leftOver();
    if (owed.length > 0)
      run.say('notice', `still owed, and left for the next run: ${owed.join(', ')}`, {
        host: name,
      });
  }
}

async function gatherFacts(lockstep: Lockstep): Promise<void> {
  const { play, run } = lockstep.play;
  const gathering = run.prepared.config?.gathering;
  const hosts = admitted(play.facts, lockstep).filter((host) => {
    const report = beginReport(play.facts, host, lockstep);
    try {
      const wanted =
        keywordValue('gather_facts', play.gatherFacts, { type: 'bool' }, report.scope) ?? gathering !== 'explicit';
      return wanted && !(gathering === 'smart' && run.resolver.hasFacts(host.name));
    } catch (error) {
      report.fault(error);
      return false;
    }
  });
  if (run.prepared.selection.has(play.facts)) await dispatch(play.facts, { ...lockstep, hosts });
  if (play.handlers.length === 0) return;
  // So that tasks can see what is owed. A failure here comes back at the first flush.
  const reached = admitted(play.facts, lockstep).filter(({ name }) => run.host(name).reached);
  await Promise.allSettled(reached.map(({ notifications }) => notifications.open()));
}

/** A templated name in vars_files may read facts, so it may be undefined until those are gathered. */
function readVarsFiles(lockstep: Lockstep, vars: readonly Layer[], final: boolean): void {
  const { play, run } = lockstep.play;
  if (play.varsFiles.every((entry) => 'layers' in entry)) return;
  for (const host of admitted(play.body, lockstep)) {
    host.vars = vars;
    for (const entry of play.varsFiles) {
      const { value = [], errors } = run.loader.problems.apart(() => {
        if ('layers' in entry) return entry.layers;
        const names = [resolveRaw(entry.names.raw, lockstep.play.scope(host, play.settings))].flat().map(toText);
        return loadVarsFile(names, entry.names.at, play.settings, run.loader);
      });
      host.vars = [...host.vars, ...value];
      if (final && errors.length > 0) {
        beginReport({ ...play.body, name: 'Read vars_files' }, host, lockstep).fault(new InputError(errors));
        break;
      }
    }
  }
}

/** The play's vars_prompt. A variable given with -e is not asked for. */
async function answers(run: RunState, play: Play): Promise<Layer[]> {
  const values: Dict = {};
  const scope = run.resolver.scope('localhost', playSurroundings(play));
  for (const question of play.prompts) {
    const { name, secret, at, default: fallback } = question;
    if (run.resolver.extraVars.some((layer) => layer.vars.has(name))) continue;
    const typed = await ask(run, question);
    const value = typed || fallback === undefined ? typed : resolveRaw(fallback, scope);
    if (value === undefined)
      throw inputError(`there is no terminal to ask for "${name}"`, at, `Pass it with -e ${name}=VALUE.`);
    if (secret && typed) run.secrets.add(typed);
    put(values, name, value);
  }
  return play.prompts.length > 0 ? [valueLayer('vars_prompt', values)] : [];
}

async function ask(run: RunState, { prompt, secret, confirm }: VarsPrompt): Promise<string | undefined> {
  for (let lead = ''; ; lead = 'The answers differ. ') {
    const typed = await run.settings.prompt?.(`${lead}${prompt}: `, { secret });
    if (typed === undefined || !confirm) return typed;
    if (typed === (await run.settings.prompt?.(`${prompt} (again): `, { secret }))) return typed;
  }
}
