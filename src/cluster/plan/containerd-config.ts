// config.toml and certs.d: whose they are, and what they are to hold.
import { type HostsPlan, planHosts } from '../containerd/hosts.js';
import { registryTable } from '../containerd/keys.js';
import { type OwnConfig, ownConfig } from '../containerd/own-config.js';
import { isShared } from '../containerd/shared.js';
import { shareConfig } from '../containerd/shared-config.js';
import { tableAt } from '../containerd/toml.js';
import type { Wish } from '../containerd/wishes.js';
import { CONTAINERD_CONFIG } from '../host-paths.js';
import type { Containerd, ContainerdSettings } from '../observe/containerd.js';
import { isBefore } from '../version.js';
import { futileWishes } from './containerd-refusals.js';
import { settingsOf } from './containerd-settings.js';
import type { Difference, Refusal, Situation } from './model.js';

export interface ConfigPlan {
  readonly path: string;
  readonly isShared: boolean;
  readonly own: OwnConfig | null;
  readonly wanted: ContainerdSettings;
  readonly hosts: HostsPlan;
  readonly wishes: readonly Wish[];
  /** The new text of each file of someone else's, and those that have never been written by tsplay. */
  readonly texts: Record<string, string>;
  readonly backups: string[];
  readonly refusals: Refusal[];
  readonly warnings: readonly string[];
  readonly differences: Difference[];
}

/** A member's config is someone else's unless tsplay wrote it, or is told to discard it. */
function sharesConfig({ declared, membership }: Situation, found: Containerd): boolean {
  const isOurs = found.files.get(found.configPath)?.ours ?? found.unit?.ours ?? true;
  return membership.member && !isOurs && !declared.settings.containerd_discard.includes(found.configPath);
}

export function planConfig(situation: Situation, found: Containerd, version: string): ConfigPlan {
  const { declared, membership } = situation;
  const shares = sharesConfig(situation, found);
  const wanted = settingsOf(situation, found, shares);
  const hasInlineTls = Object.values(tableAt(registryTable(found.config ?? {}), 'configs')).some(
    (each) => Object.keys(tableAt(each, 'tls')).length > 0,
  );
  const hosts = planHosts({
    registries: declared.registries,
    found: membership.member ? found : { ...found, routes: new Map() },
    discard: declared.settings.containerd_discard,
    sharesConfig: shares,
    losesInlineTls: hasInlineTls && isBefore(found.program?.version ?? version, '2.0') && !isBefore(version, '2.0'),
  });
  const given = { declared, found, version, wanted, hosts };
  const own = shares ? null : ownConfig(given);
  const shared = shares && found.config ? shareConfig(given) : null;
  const { wishes = [], imports = [], warnings = [] } = own ?? shared ?? {};
  const futile = futileWishes(wishes, imports, found, version);
  const path = shares ? found.configPath : CONTAINERD_CONFIG;
  const files = [...hosts.shared, ...(shared ? [[path, shared] as const] : [])];
  const texts = Object.fromEntries(files.flatMap(([name, { text }]) => (text === null ? [] : [[name, text]])));
  const messages = [
    ...hosts.refusals,
    ...(shared?.obstacles ?? []).map(
      (why) =>
        `${path} cannot be kept under containerd ${version}, since ${why}: edit it, or name it in containerd_discard to have it replaced`,
    ),
  ];
  return {
    ...{ path, isShared: shares, own, wanted, hosts, wishes, texts, warnings },
    backups: Object.keys(texts).filter((name) => !isShared(found.texts.get(name) ?? '')),
    refusals: [...messages.map((message) => ({ message })), ...futile.refusals],
    differences: futile.differences,
  };
}
