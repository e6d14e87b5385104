import { resolve } from 'node:path';
import { inputError, type Position } from '../document/diagnostic.js';
import type { Inventory } from '../vars/inventory.js';
import type { Layer } from '../vars/layer.js';
import { valueLayer } from '../vars/resolve.js';
import { isLocalhost, matchPattern } from './pattern.js';

export interface Group {
  readonly name: string;
  readonly hosts: Set<HostEntry>;
  readonly children: Set<Group>;
  readonly parents: Set<Group>;
  readonly layers: Layer[];
  priority: number;
}

export interface HostEntry {
  readonly name: string;
  readonly file?: string;
  /** The groups that name it directly. */
  readonly groups: Group[];
  readonly layers: Layer[];
}

/** The group_vars and host_vars in one folder. */
export type VarsFolder = (kind: 'group_vars' | 'host_vars', name: string) => readonly Layer[];

/** What hosts with the same groups have in common. */
interface Membership {
  readonly names: readonly string[];
  readonly layers: readonly Layer[];
}

const MAX_HOSTS = 200_000;
const IMPLICIT = valueLayer('the implicit localhost', { ansible_connection: 'local' });

/** The inventory that every reader fills. */
export class HostTable implements Inventory {
  revision = 0;
  /** Beside each source, then beside the playbook. */
  readonly varsFolders: VarsFolder[] = [];
  private readonly hostsByName = new Map<string, HostEntry>();
  private readonly groupsByName = new Map<string, Group>();
  private readonly all = this.group('all');
  private readonly ungrouped = this.group('ungrouped');
  private readonly memberships = new Map<string, Membership>();
  private readonly hostLayers = new Map<string, readonly Layer[]>();
  private readonly added = new Map<string, Layer[]>();
  private readonly additions: { readonly name: string; readonly isOwn: boolean; addTo(other: Inventory): void }[] = [];
  private readonly departed = new Map<string, readonly Layer[]>();
  private readonly fullPaths = new Map<string, string>();
  private hostNames?: readonly string[];
  private members?: ReadonlyMap<string, readonly string[]>;

  constructor(
    readonly sources: readonly string[],
    /** Whether what no variable's name may hold becomes `_` in a group's name. */
    private readonly validGroupNames = false,
  ) {
    this.link('all', 'ungrouped');
  }

  /** The group of that name, created if need be. */
  group(written: string): Group {
    const name = this.groupName(written);
    let group = this.groupsByName.get(name);
    if (!group) {
      group = { name, hosts: new Set(), children: new Set(), parents: new Set(), layers: [], priority: 1 };
      this.groupsByName.set(name, group);
    }
    return group;
  }

  hasGroup(name: string): boolean {
    return this.groupsByName.has(this.groupName(name));
  }

  private groupName(written: string): string {
    return this.validGroupNames ? written.replace(/^\d|[^\p{L}\p{N}_]/gu, '_') : written;
  }

  /** Puts a host in a group, creating either if need be. */
  host(name: string, groupName: string | undefined, at?: Position): HostEntry {
    let host = this.hostsByName.get(name);
    if (!host) {
      if (this.hostsByName.size >= MAX_HOSTS) {
        throw inputError(`the inventory has more than ${MAX_HOSTS.toLocaleString('en')} hosts`, at);
      }
      host = { name, file: at && this.fullPath(at.file), groups: [], layers: [] };
      this.hostsByName.set(name, host);
    }
    const group = groupName === undefined ? undefined : this.group(groupName);
    if (group && !group.hosts.has(host)) {
      group.hosts.add(host);
      host.groups.push(group);
    }
    return host;
  }

  private fullPath(file: string): string {
    const path = this.fullPaths.get(file) ?? resolve(file);
    this.fullPaths.set(file, path);
    return path;
  }

  /** Makes one group a child of another. */
  link(parentName: string, childName: string, at?: Position): void {
    const parent = this.group(parentName);
    const child = this.group(childName);
    if (parent.children.has(child)) return;
    const loop = child === this.all && parent !== child ? ['all', parentName] : pathBetween(child, parent);
    if (loop) {
      const fix = 'A group cannot be its own child, directly or through other groups.';
      throw inputError(`groups form a cycle: ${[...loop, childName].join(' -> ')}`, at, fix);
    }
    parent.children.add(child);
    child.parents.add(parent);
  }

  /** Adds inline variables to a group. */
  groupVars(name: string, layer: Layer): void {
    const group = this.group(name);
    const priority = layer.vars.get('ansible_group_priority');
    const vars = new Map(layer.vars);
    if (priority) {
      group.priority = Number(priority.raw);
      if (!Number.isInteger(group.priority))
        throw inputError('ansible_group_priority must be a whole number', priority.at);
      vars.delete('ansible_group_priority');
    }
    group.layers.push({ origin: layer.origin, vars });
  }

  /** Puts every group under `all`, and each host without a group in `ungrouped`. Call it after the last reader. */
  settle(hosts: Iterable<HostEntry> = this.hostsByName.values()): void {
    for (const group of this.groupsByName.values()) {
      if (group !== this.all && group.parents.size === 0) this.link('all', group.name);
    }
    for (const host of hosts) {
      const grouped = host.groups.some((group) => group !== this.all && group !== this.ungrouped);
      if (!grouped) this.host(host.name, 'ungrouped');
      else if (this.ungrouped.hosts.delete(host)) host.groups.splice(host.groups.indexOf(this.ungrouped), 1);
    }
    this.hostNames = undefined;
    this.members = undefined;
  }

  hosts(): readonly string[] {
    this.hostNames ??= [...this.hostsByName.keys()];
    return this.hostNames;
  }

  has(host: string): boolean {
    return this.hostsByName.has(host);
  }

  fileOf(host: string): string | undefined {
    return this.hostsByName.get(host)?.file;
  }

  groups(): ReadonlyMap<string, readonly string[]> {
    this.members ??= new Map(
      [...this.groupsByName].map(([name, group]) => {
        const hosts = new Set<string>();
        for (const part of reachable([group], 'children')) for (const host of part.hosts) hosts.add(host.name);
        return [name, [...hosts]];
      }),
    );
    return this.members;
  }

  groupsOf(host: string): readonly string[] {
    return this.membership(host).names;
  }

  layers(name: string): readonly Layer[] {
    let layers = this.hostLayers.get(name);
    if (layers) return layers;
    const host = this.hostsByName.get(name);
    layers = (!host && this.departed.get(name)) || [
      ...this.membership(name).layers,
      ...(host?.layers ?? (isLocalhost(name) ? [IMPLICIT] : [])),
      ...(this.added.get(name) ?? []),
      ...this.varsFolders.flatMap((read) => read('host_vars', name)),
    ];
    this.hostLayers.set(name, layers);
    return layers;
  }

  private membership(host: string): Membership {
    const direct = this.hostsByName.get(host)?.groups ?? [];
    const key = direct.map((group) => group.name).join('\n');
    const known = this.memberships.get(key);
    if (known) return known;
    const depths = new Map<Group, number>();
    const groups = [...reachable(direct, 'parents')]
      .filter((group) => group !== this.all)
      .sort((a, b) => depthOf(a, depths) - depthOf(b, depths) || a.priority - b.priority || (a.name < b.name ? -1 : 1));
    const files = (of: readonly Group[]): Layer[] =>
      this.varsFolders.flatMap((read) => of.flatMap((group) => read('group_vars', group.name)));
    const membership = {
      names: groups.map((group) => group.name).sort(),
      layers: [...[this.all, ...groups].flatMap((group) => group.layers), ...files([this.all]), ...files(groups)],
    };
    this.memberships.set(key, membership);
    return membership;
  }

  match(pattern: string, at?: Position, unmatched?: (name: string) => void): string[] {
    return matchPattern(this, pattern, at, unmatched);
  }

  add(name: string, groups: readonly string[], vars?: Layer, parents: readonly string[] = []): boolean {
    const links = groups.flatMap((group) =>
      parents
        .filter((parent) => !this.group(parent).children.has(this.group(group)))
        .map((parent) => ({ parent, group })),
    );
    const before = this.hostsByName.get(name);
    const joins = groups.some((group) => !before || !this.group(group).hosts.has(before));
    const sets = vars !== undefined && vars.vars.size > 0 && !this.holds(name, vars);
    this.additions.push({
      name,
      isOwn: !before || !!vars?.vars.size,
      addTo: (other) => other.add(name, groups, vars, parents),
    });
    if (before && !joins && !sets && links.length === 0) return false;
    const host = this.host(name, undefined);
    if (!before && isLocalhost(name)) host.layers.push(IMPLICIT);
    for (const group of groups) this.host(name, group);
    for (const { parent, group } of links) this.link(parent, group);
    if (sets) this.added.set(name, [...(this.added.get(name) ?? []), vars]);
    if (links.length > 0) {
      this.memberships.clear();
      this.hostLayers.clear();
    }
    this.hostLayers.delete(name);
    this.settle([host]);
    this.revision++;
    return true;
  }

  handOver(fresh: Inventory): void {
    for (const { name, isOwn, addTo } of this.additions) if (isOwn || fresh.has(name)) addTo(fresh);
    for (const name of [...this.hosts(), ...this.departed.keys()]) {
      if (!fresh.has(name)) fresh.keepVariables(name, this.layers(name));
    }
  }

  keepVariables(name: string, layers: readonly Layer[]): void {
    this.departed.set(name, layers);
    this.hostLayers.delete(name);
  }

  private holds(name: string, { vars }: Layer): boolean {
    const layers = [...(this.hostsByName.get(name)?.layers ?? []), ...(this.added.get(name) ?? [])];
    return [...vars].every(([key, { raw }]) => {
      const old = layers.findLast((layer) => layer.vars.has(key))?.vars.get(key);
      return old !== undefined && JSON.stringify(old.raw) === JSON.stringify(raw);
    });
  }
}

/** Breadth first, which is the order in which Ansible lists a group's hosts. */
function reachable(start: readonly Group[], direction: 'children' | 'parents'): Set<Group> {
  const found = new Set(start);
  for (const group of found) for (const next of group[direction]) found.add(next);
  return found;
}

/** The names from a group down to one of its descendants, if it is one. */
function pathBetween(top: Group, bottom: Group): string[] | undefined {
  const childOf = new Map<Group, Group | undefined>([[bottom, undefined]]);
  for (const group of childOf.keys()) {
    for (const parent of group.parents) if (!childOf.has(parent)) childOf.set(parent, group);
  }
  if (!childOf.has(top)) return undefined;
  const path: string[] = [];
  for (let group: Group | undefined = top; group; group = childOf.get(group)) path.push(group.name);
  return path;
}

const MAX_GROUP_DEPTH = 100;

function depthOf(group: Group, known: Map<Group, number>, below: number = 0): number {
  if (below > MAX_GROUP_DEPTH)
    throw inputError(`groups are nested more than ${MAX_GROUP_DEPTH} deep under "${group.name}"`);
  let depth = known.get(group);
  if (depth === undefined) {
    depth = [...group.parents].reduce((most, parent) => Math.max(most, depthOf(parent, known, below + 1) + 1), 0);
    known.set(group, depth);
  }
  return depth;
}
