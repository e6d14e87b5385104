import { inputError, type Problems } from '../document/diagnostic.js';
import { didYouMean } from '../document/suggest.js';
import { NO_INVENTORY_AT } from '../inventory/load.js';
import { isLocalhost } from '../inventory/pattern.js';
import type { Play, Step, Task } from '../playbook/model.js';
import { playName } from '../playbook/names.js';
import { playSurroundings } from '../playbook/surroundings.js';
import { stepsOf } from '../playbook/walk.js';
import { unlessUndefined } from '../template/source.js';
import { toText } from '../template/text.js';
import { availableDescriptors } from '../transport/descriptors.js';
import type { Inventory } from '../vars/inventory.js';
import { resolveRaw } from '../vars/resolve.js';
import { checkSelfReferences } from '../vars/self-reference.js';
import { batchesOf, inShard, ordered } from './batches.js';
import type { Loaded } from './loaded.js';
import type { RunChoices } from './options.js';

const SPARE_DESCRIPTORS = 16;

/** The hosts that a play's pattern matches now, within the limit. */
export function matchingHosts(
  { resolver }: Loaded,
  play: Play,
  limit?: string,
  unmatched?: (name: string) => void,
): string[] {
  const { inventory } = resolver;
  const pattern = resolveRaw(play.hosts.raw, resolver.scope('localhost', playSurroundings(play)));
  const hosts = inventory.match([pattern].flat().map(toText).join(','), play.hosts.at, unmatched);
  const allowed = limit === undefined ? undefined : new Set(inventory.match(limit));
  return allowed ? hosts.filter((host) => allowed.has(host)) : hosts;
}

/** Checks that the run has hosts, and returns how each play finds its own when its turn comes. */
export function chooseHosts(loaded: Loaded, settings: RunChoices, needsHosts: boolean): (play: Play) => string[] {
  const { resolver, playbook } = loaded;
  const { inventory } = resolver;
  const { problems } = resolver.loader;
  const render = (play: Play, raw: Play['hosts']['raw']) =>
    resolveRaw(raw, resolver.scope('localhost', playSurroundings(play)));
  const matching = (play: Play, unmatched?: (name: string) => void): string[] =>
    matchingHosts(loaded, play, settings.limit, unmatched);
  const hostsOf = (play: Play): string[] =>
    ordered(matching(play), play.order).filter((host) => inShard(host, settings.shard));
  if (!needsHosts) return hostsOf;

  const failedAlready = problems.failed;
  let mayGrow = false;
  let found = false;
  const planned = new Set<string>();
  const missing = new Map<string, Play>();
  for (const [index, play] of playbook.plays.entries()) {
    problems.attempt(() => {
      const check = (): string[] => {
        if (play.serial) batchesOf([], render(play, play.serial.raw), play.serial.at);
        return matching(play, (name) => !mayGrow && missing.set(name, play));
      };
      // A later play may take its hosts from what an earlier one learns.
      const hosts = index === 0 ? check() : unlessUndefined(check);
      checkSelfReferences(resolver, hosts ?? [], playSurroundings(play));
      for (const host of hosts ?? []) if (inShard(host, settings.shard)) planned.add(host);
      found ||= hosts === undefined || hosts.length > 0;
    });
    mayGrow ||= stepsOf(play).some((step) => step.kind === 'task' && changesInventory(step));
    if (settings.shard && settings.shard.count > 1) checkShardable(play, settings.check ?? false, problems);
  }
  if (inventory.sources.length === 0 && (!found || missing.size > 0) && playbook.plays.length > 0) {
    problems.error('there is no inventory', undefined, 'Name one with -i, or write one with "tsplay init".');
    return hostsOf;
  }
  if (failedAlready) return hostsOf;
  checkDescriptors(planned.size, problems);
  const { limit } = settings;
  if (limit !== undefined && !mayGrow) problems.attempt(() => checkLimit(limit, inventory));
  for (const [name, { hosts }] of missing) {
    const message = `no host or group is named "${name}"`;
    const fix = nearName(name, inventory);
    // A playbook may serve inventories that lack one of its groups, so only a near miss is worth a warning.
    if (!found || fix)
      problems.add({
        severity: found ? 'warning' : 'error',
        message,
        at: hosts.at,
        fix: fix ?? 'Check the inventory.',
      });
  }
  if (!found && !problems.failed) {
    const fix =
      limit === undefined
        ? '"tsplay inventory --graph" shows what there is.'
        : `None of its hosts is within --limit ${limit}.`;
    problems.error('no host matches this playbook', playbook.plays[0]?.hosts.at, fix);
  }
  return hostsOf;
}

/** As in Ansible, an inventory that is not there is only a warning, if the playbook is all for the controller. */
export function excuseAbsentInventory({ playbook, resolver }: Loaded): void {
  const isLocal = ({ hosts, settings }: Play): boolean =>
    settings.dialect === 'jinja' && typeof hosts.raw === 'string' && isLocalhost(hosts.raw);
  const { all } = resolver.loader.problems;
  if (!playbook.plays.every(isLocal) || resolver.inventory.hosts().length > 0) return;
  for (const [index, found] of all.entries())
    if (!found.at && found.message.startsWith(NO_INVENTORY_AT)) all[index] = { ...found, severity: 'warning' };
}

function changesInventory({ module, args }: Task): boolean {
  return Boolean(module.changesInventory || (module.steersPlay && args.action === 'refresh_inventory'));
}

/** Each host keeps its connection for the whole run, and files are open beside them. */
function checkDescriptors(hosts: number, problems: Problems): void {
  const needed = hosts + SPARE_DESCRIPTORS;
  const available = hosts > 1 ? availableDescriptors() : needed;
  if (available >= needed) return;
  problems.error(
    `${hosts} hosts need ${needed} file descriptors, and only ${available} are free`,
    undefined,
    `Raise the limit with "ulimit -n ${2 * needed}", or split the hosts with --shard.`,
  );
}

function nearName(name: string, inventory: Inventory): string | undefined {
  return didYouMean(name, [...inventory.groups().keys(), ...inventory.hosts()]);
}

/** A mistyped name in --limit would leave its host out without a word. */
function checkLimit(limit: string, inventory: Inventory): void {
  inventory.match(limit, undefined, (name) => {
    throw inputError(
      `--limit: no host or group matches "${name}"`,
      undefined,
      nearName(name, inventory) ?? 'Check the inventory.',
    );
  });
}

/** Whether a step may change a host though the run is a check. */
function actsInCheck(step: Step): boolean {
  if ((step.settings.options.check_mode?.raw ?? true) === true) return false;
  if (step.kind !== 'task') return step.kind === 'include';
  return !step.changedWhen?.some(({ source }) => source === 'false');
}

/** Each shard keeps these limits only among its own hosts, so together they would break them. A check needs none. */
function checkShardable(play: Play, isCheck: boolean, problems: Problems): void {
  if (play.shardable) return;
  const refuse = (
    why: string,
    at = play.at,
    fix = 'Run it without --shard. If a limit per shard is enough, put "shardable: true" on the play.',
  ): void => problems.error(`the play "${playName(play)}" cannot be split with --shard: ${why}`, at, fix);
  if (play.shardable === false) {
    refuse('it must see all its hosts from one controller', play.at, 'Run it without --shard.');
    return;
  }
  if (isCheck && !stepsOf(play).some(actsInCheck)) return;
  const limits = stepsOf(play).flatMap((step) => {
    const { throttle, run_once, any_errors_fatal } = step.settings.options;
    return Object.entries({
      throttle: step.kind === 'block' ? (step.throttle ?? throttle) : throttle,
      run_once,
      any_errors_fatal,
    });
  });
  const first = [
    ...Object.entries({ serial: play.serial, max_fail_percentage: play.maxFailPercentage }),
    ...limits,
  ].find(([name, definition]) => definition && (definition.raw || name === 'max_fail_percentage'));
  if (first) refuse(`"${first[0]}" holds for the whole fleet`, first[1]?.at);
}
