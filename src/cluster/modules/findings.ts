import { type Context, TaskFailure } from '../../modules/module.js';
import type { Artifact } from '../artifact.js';
import type { Distribution } from '../distributions.js';
import type { Cluster } from '../observe/cluster.js';
import type { Credentials } from '../observe/credentials.js';
import type { Observed } from '../plan/model.js';
import type { Row } from '../reconfigure/row.js';
import type { Planned } from '../reconfigure/shared.js';
import type { HostStatus } from '../status/host.js';

/** What the modules of one run have observed so far. */
export class Findings {
  /** What each control-plane host said when it was last asked. */
  readonly answers = new Map<string, Cluster | null>();
  status?: { readonly cluster: Cluster | null; readonly distribution: Distribution };
  /** What the hosts that are to be removed hold. */
  readonly credentials = new Map<string, Credentials>();
  /** The files that each host needs, by their path on the controller. */
  readonly artifacts = new Map<string, ReadonlyMap<string, Artifact>>();
  /** Each host's plan as it was last reported, and its differences. A member of etcd has null until it is read. */
  readonly plans = new Map<string, Planned>();
  readonly rows = new Map<string, readonly Row[]>();
  readonly etcdRows = new Map<string, readonly Row[] | null>();
  /** The differences of the add-ons, which belong to no host. */
  addonRows: readonly Row[] = [];
  /** What each host said of its health, or why that could not be read. */
  readonly statuses = new Map<string, HostStatus | string>();
  private readonly hosts = new Map<string, Observed>();
  private indexes?: Record<'name' | 'address', Map<string, string[]>>;
  /** Goes up with each host that is observed. */
  revision = 0;

  record(host: string, observed: Observed): void {
    this.hosts.set(host, observed);
    this.indexes = undefined;
    this.revision++;
  }

  observed(host: string): Observed | undefined {
    return this.hosts.get(host);
  }

  hostsWith(key: 'name' | 'address', value: string): readonly string[] {
    this.indexes ??= { name: this.index('name'), address: this.index('address') };
    return this.indexes[key].get(value) ?? [];
  }

  private index(key: 'name' | 'address'): Map<string, string[]> {
    const index = new Map<string, string[]>();
    for (const [host, { membership }] of this.hosts)
      index.set(membership[key], [...(index.get(membership[key]) ?? []), host]);
    return index;
  }
}

/** Gives each run a value of its own, which is made when the run first asks for it. */
export function perRun<T extends object>(make: () => T): (context: Context) => T {
  const values = new WeakMap<object, T>();
  return ({ controller: { loader } }) => {
    const value = values.get(loader) ?? make();
    values.set(loader, value);
    return value;
  };
}

export const findingsOf: (context: Context) => Findings = perRun(() => new Findings());

export const NOT_OBSERVED = 'nothing is known of the cluster yet: run the role "cluster" first';

export function statusOf(context: Context): NonNullable<Findings['status']> {
  const { status } = findingsOf(context);
  if (!status) throw new TaskFailure(NOT_OBSERVED);
  return status;
}

export function hostOf({ scope }: Pick<Context, 'scope'>): string {
  return String(scope.get('inventory_hostname'));
}

export function bulleted(heading: string, lines: readonly string[]): string {
  return [heading, ...lines.map((line) => `- ${line}`)].join('\n');
}
