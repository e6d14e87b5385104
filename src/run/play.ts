import { InputError, inputError } from '../document/diagnostic.js';
import { type Dict, put } from '../document/value.js';
import { graphOf } from '../graph/order.js';
import type { Flush, Play } from '../playbook/model.js';
import { playName } from '../playbook/names.js';
import { loadVarsFile } from '../playbook/play.js';
import { playSurroundings } from '../playbook/surroundings.js';
import { unlessUndefined } from '../template/source.js';
import { toText } from '../template/text.js';
import type { Layer } from '../vars/layer.js';
import { resolveRaw, valueLayer } from '../vars/resolve.js';
import { batchesOf } from './batches.js';
import { dispatch } from './dispatch.js';
import { flush } from './flush.js';
import { admitted, beginTurn, type Frame } from './frame.js';
import { Guard } from './guard.js';
import { keywordValue, numberKeyword } from './keywords.js';
import { takeLocks } from './lock.js';
import { Notifications } from './notifications.js';
import { type Player, PlayState } from './play-state.js';
import type { RunState } from './run-state.js';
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
    state.players.push(...batch.map((host) => newPlayer(host, state)));
    run.emit({ type: 'play', play: name, hosts: batch });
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

function newPlayer(name: string, play: PlayState): Player {
  play.run.host(name);
  const notifications = new Notifications(() => player);
  const player: Player = {
    name,
    play,
    notifications,
    ended: false,
    leftRoles: new Set(),
    rolesRun: new Set(),
    onceCounts: new Map(),
    tasksRun: 0,
  };
  return player;
}

async function runBatch(state: PlayState, vars: readonly Layer[]): Promise<void> {
  const { run, play, players } = state;
  const guard = new Guard('play');
  const frame: Frame = {
    play: state,
    players,
    guard,
    graph: graphOf(play.body),
    ends: new Map(),
    locals: new Map(),
    depth: 0,
  };
  readVarsFiles(frame, vars, false);
  await takeLocks(frame);
  const frames =
    play.strategy === 'free'
      ? players.map((player) => ({ ...frame, players: [player], ends: new Map(), alone: true }))
      : [frame];
  await Promise.all(
    frames.map(async (own) => {
      await gatherFacts(own);
      readVarsFiles(own, vars, true);
      await runStep(play.body, own);
    }),
  );
  if (run.settings.forceHandlers || (play.forceHandlers ?? run.prepared.config?.forceHandlers)) {
    const step: Flush = { kind: 'flush', last: false, at: play.at, settings: play.settings };
    await flush(step, false, { ...frame, guard: new Guard('cleanup', guard) }, runStep);
  }
  for (const player of players) {
    const { name, notifications } = player;
    if (guard.cutShort.has(player)) run.unfinished.add(name);
    const owed = run.settings.check ? [] : notifications.unpaidNames();
    if (owed.length > 0)
      run.say('notice', `still owed, and left for the next run: ${owed.map((each) => `"${each}"`).join(', ')}`, {
        host: name,
      });
  }
}

async function gatherFacts(frame: Frame): Promise<void> {
  const { play, run } = frame.play;
  const gathering = run.prepared.config?.gathering;
  const players = admitted(play.facts, frame).filter((player) => {
    const turn = beginTurn(play.facts, player, frame);
    try {
      const wanted =
        keywordValue('gather_facts', play.gatherFacts, { type: 'bool' }, turn.scope) ?? gathering !== 'explicit';
      return wanted && !(gathering === 'smart' && run.resolver.hasFacts(player.name));
    } catch (error) {
      turn.fault(error);
      return false;
    }
  });
  if (run.prepared.selection.has(play.facts)) await dispatch(play.facts, { ...frame, players });
  if (play.handlers.length === 0) return;
  // So that tasks can see what is owed. A failure here comes back at the first flush.
  const reached = admitted(play.facts, frame).filter(({ name }) => run.host(name).reached);
  await Promise.allSettled(reached.map(({ notifications }) => notifications.open()));
}

/** A templated name in vars_files may read facts, so it may be undefined until those are gathered. */
function readVarsFiles(frame: Frame, vars: readonly Layer[], final: boolean): void {
  const { play, run } = frame.play;
  if (play.varsFiles.every((entry) => 'layers' in entry)) return;
  for (const player of admitted(play.body, frame)) {
    player.vars = vars;
    for (const entry of play.varsFiles) {
      const { value = [], errors } = run.loader.problems.apart(() => {
        if ('layers' in entry) return entry.layers;
        const names = [resolveRaw(entry.names.raw, frame.play.scope(player, play.settings))].flat().map(toText);
        return loadVarsFile(names, entry.names.at, play.settings, run.loader);
      });
      player.vars = [...player.vars, ...value];
      if (final && errors.length > 0) {
        beginTurn({ ...play.body, name: 'Read vars_files' }, player, frame).fault(new InputError(errors));
        break;
      }
    }
  }
}

/** The play's vars_prompt. A variable given with -e is not asked for. */
async function answers(run: RunState, play: Play): Promise<Layer[]> {
  const values: Dict = {};
  const scope = run.resolver.scope('localhost', playSurroundings(play));
  for (const { name, prompt, secret, at, default: fallback } of play.prompts) {
    if (run.resolver.extraVars.some((layer) => layer.vars.has(name))) continue;
    const typed = await run.settings.prompt?.(`${prompt}: `, { secret });
    const value = typed || fallback === undefined ? typed : resolveRaw(fallback, scope);
    if (value === undefined)
      throw inputError(`there is no terminal to ask for "${name}"`, at, `Pass it with -e ${name}=VALUE.`);
    if (secret && typed) run.loader.secrets.add(typed);
    put(values, name, value);
  }
  return play.prompts.length > 0 ? [valueLayer('vars_prompt', values)] : [];
}
