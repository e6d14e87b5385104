import { posix } from 'node:path';
import { sideEffectCount } from '../../template/side-effects.js';
import type { Connection } from '../../transport/connection.js';
import { sh } from '../../transport/script.js';

/** Something that may change a host: a task's apply, or a wait for something else to happen. */
export interface Change {
  /** Undefined if it may reach any host, as a delegated command may. */
  readonly host?: string;
  /** The host whose task it is, if it was delegated. */
  readonly owner?: string;
  /** Undefined for a command, which may touch any path. */
  readonly path?: string;
}

/** What a probe looks at. */
export interface Subject {
  readonly host: string;
  readonly path?: string;
}

interface Machine {
  /** The same for all hosts on one kernel. */
  readonly boot: string;
  /** Where file systems are mounted that other machines may have too. */
  readonly sharedMounts: readonly string[];
}

const MACHINE = sh`read -r boot </proc/sys/kernel/random/boot_id && echo "$boot" && while read -r _ at type _; do
case $type in nfs|nfs4|cifs|smb3|ceph|9p|virtiofs|gfs2|ocfs2|lustre|gpfs|beegfs|afs|vboxsf|fuse.*fs|fuse.rclone)
  [ "$type" = fuse.lxcfs ] || printf '%s\n' "$at";;
esac; done </proc/mounts`;

/** The changes of a run in the order that they began, and which of them may have touched what a probe saw. */
export class Changes {
  private readonly log: Change[] = [];
  private readonly underWay = new Set<Change>();
  /** Undefined until the host has answered, or if it cannot say. It then counts as sharing everything. */
  private readonly machines = new Map<string, Machine | undefined>();
  private sideEffects = sideEffectCount();

  /** A place in the log, for `since`. */
  get now(): number {
    this.catchUp();
    return this.log.length;
  }

  note(change: Change): void {
    this.log.push(change);
  }

  async during<T>(change: Change, work: () => Promise<T>): Promise<T> {
    this.note(change);
    this.underWay.add(change);
    try {
      return await work();
    } finally {
      this.underWay.delete(change);
    }
  }

  isChanging(subject: Subject, except?: Change): boolean {
    for (const change of this.underWay) if (change !== except && this.touches(change, subject)) return true;
    return false;
  }

  /** Whether a command on one of these hosts would touch it. */
  isExposedTo(hosts: Iterable<string>, subject: Subject): boolean {
    for (const host of hosts) if (this.touches({ host }, subject)) return true;
    return false;
  }

  since(place: number, subject: Subject): boolean {
    this.catchUp();
    for (let index = place; index < this.log.length; index++) {
      if (this.touches(this.log[index] ?? {}, subject)) return true;
    }
    return false;
  }

  /** Asks a host what it shares with others, once. Call it beside a probe, so that it costs no round trip. */
  identify(host: string, connection: Connection, options: Parameters<Connection['probe']>[1]): void {
    if (this.machines.has(host)) return;
    this.machines.set(host, undefined);
    connection.probe(MACHINE, options).then(
      ({ rc, stdout }) => {
        const [boot, ...mounts] = stdout.toString().trim().split('\n');
        // The kernel writes a space in a mount point as \040. What comes before it is enough here.
        const sharedMounts = mounts.map((mount) => mount.replace(/[^/]*\\.*/, ''));
        if (rc === 0 && boot) this.machines.set(host, { boot, sharedMounts });
      },
      () => undefined,
    );
  }

  /** A lookup may have run a command, or written a file, on the controller. */
  private catchUp(): void {
    if (this.sideEffects !== sideEffectCount()) this.note({});
    this.sideEffects = sideEffectCount();
  }

  private touches(change: Change, { host, path }: Subject): boolean {
    if (change.host === undefined || change.host === host || change.owner === host) return true;
    if (change.path !== undefined && path !== undefined && !overlap(change.path, path)) return false;
    const [theirs, ours] = [this.machines.get(change.host), this.machines.get(host)];
    if (!theirs || !ours || theirs.boot === ours.boot) return true;
    // One side may be the server, which has the files on a disk of its own.
    const isShared = ({ sharedMounts }: Machine, at: string | undefined): boolean =>
      sharedMounts.some((mount) => at === undefined || overlap(mount, at));
    return isShared(ours, path) || isShared(theirs, change.path ?? path);
  }
}

/** A path in the form that changes are compared by, or undefined if only the host can say where it leads. */
export function comparablePath(path: unknown): string | undefined {
  return typeof path === 'string' && /^\/[^$]*$/.test(path) ? posix.normalize(`${path}/`) : undefined;
}

/** Whether one is the other, or is inside it. */
function overlap(a: string, b: string): boolean {
  const [short, long] = a.length <= b.length ? [a, b] : [b, a];
  return long.startsWith(short) && (short.endsWith('/') || (long[short.length] ?? '/') === '/');
}
