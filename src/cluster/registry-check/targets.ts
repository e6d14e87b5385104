// Which registries a run must prove on a node, and at which URLs.
import { posix } from 'node:path';
import { loginsIn } from '../containerd/keys.js';
import { tomlIn } from '../containerd/toml.js';
import { CERTS_DIR } from '../host-paths.js';
import { mirrorsOf } from '../plan/mirrors.js';
import type { Situation } from '../plan/model.js';
import type { Plan } from '../plan/plan.js';
import { ANY_REGISTRY, type Registry, serverOf } from '../settings/registries.js';

export interface Target {
  /** The root of its API, which ends in /v2/. */
  readonly url: string;
  /** How the node is to trust it and log in. A mirror may have no entry. */
  readonly entry: Registry | undefined;
  /** Whether the entry is all that the node will know of it. Someone else's files may add a CA or a client certificate. */
  readonly isComplete: boolean;
}

type Planned = Pick<Plan, 'steps' | 'runtime'> & { readonly situation: Situation };

/** The registries and mirrors whose settings change with the files at `paths`. On a new node that is all of them. */
export function targetsOf(planned: Planned, paths: readonly string[]): Target[] {
  const { registries } = planned.situation.declared;
  const changed = new Set(planned.steps.member ? changedEntries(planned, paths) : registries);
  const owns = ({ host }: Registry): boolean => planned.steps.containerd?.registries.hosts.includes(host) ?? true;
  const targets = registries
    .filter(({ mirror_only }) => !mirror_only)
    .flatMap((owner): Target[] => {
      const mirrors = mirrorsOf(owner, registries)
        .filter(({ entry }) => changed.has(owner) || (entry && changed.has(entry)))
        .map(({ url, entry }) => ({ url: apiRoot(url), entry, isComplete: entry !== undefined && owns(owner) }));
      if (!changed.has(owner) || !isAskedItself(owner)) return mirrors;
      const url = apiRoot(`${owner.plain_http ? 'http' : 'https'}://${serverOf(owner.host)}`);
      return [...mirrors, { url, entry: owner, isComplete: owns(owner) }];
    });
  const strictLast = targets.toSorted((a, b) => Number(a.isComplete) - Number(b.isComplete));
  return [...new Map(strictLast.map((target) => [target.url, target])).values()];
}

/** An entry that only names mirrors says nothing of the registry itself, which a closed site cannot reach. */
function isAskedItself({ host, mirrors, ca, client_cert, username }: Registry): boolean {
  return host !== ANY_REGISTRY && (mirrors.length === 0 || Boolean(ca || client_cert || username));
}

/** A mirror may name a project below /v2, and that path does not answer by itself. */
function apiRoot(url: string): string {
  return `${url.replace(/(?<=[^/])\/v2(\/.*)?$/, '').replace(/\/$/, '')}/v2/`;
}

function changedEntries({ steps: { containerd, k3s }, situation }: Planned, paths: readonly string[]): Registry[] {
  const { declared, host, distribution } = situation;
  if (k3s) {
    // One file holds every login, and only its checksum is read.
    const all = paths.includes(`${distribution.config_dir}/registries.yaml`);
    const pems = (entry: Registry): unknown[] => Object.values(k3s.registries[entry.host]?.tls_files ?? {});
    return declared.registries.filter((entry) => all || paths.some((path) => pems(entry).includes(path)));
  }
  const folders = paths
    .map((path) => posix.dirname(path))
    .filter((folder) => posix.dirname(folder) === CERTS_DIR)
    .map((folder) => posix.basename(folder).replace(/_(\d+)_$/, ':$1'));
  const config = containerd?.config_path ?? '';
  const old = tomlIn(host.containerd?.texts.get(config) ?? '');
  const logins = loginsIn(typeof old === 'string' ? {} : old);
  const hasNewLogin = ({ host: name, username, password }: Registry): boolean => {
    const login = logins.get(serverOf(name));
    return username !== '' && paths.includes(config) && (login?.username !== username || login.password !== password);
  };
  return declared.registries.filter((entry) => folders.includes(entry.host) || hasNewLogin(entry));
}
