// What a node has to update, and whether it needs a reboot.
import { globPattern } from '../../../document/glob.js';
import { WAS_INTERRUPTED } from '../../../modules/system/apt-get.js';
import { sh } from '../../../transport/script.js';
import { type Asker, ask, linesOf, parsed } from '../../observe/answers.js';
import type { Situation } from '../../plan/model.js';
import { type Installed, installedIn, type Manager, type Package } from './managers.js';

export interface Survey {
  readonly held: readonly Package[];
  readonly updates: readonly Package[];
  /** What is on offer, and is held or cannot be installed within the limits. */
  readonly leftOut: readonly Package[];
  /** Whether dpkg was cut off, or is at work. */
  readonly interrupted: boolean;
  /** What has changed since the host booted, and takes effect only at a boot. */
  readonly awaitsBoot: readonly string[];
}

/** The programs whose version the inventory decides. runc and the CNI plugins get fixes unless it names theirs. */
export function programsToKeep({ host, declared, distribution }: Situation): string[] {
  const { kubelet, containerd } = host;
  return [
    ...(distribution.steps === 'kubeadm' ? ['kubelet', 'kubeadm', 'kubectl'] : [distribution.name]),
    kubelet.program,
    containerd?.program?.path,
    declared.settings.runc_version && containerd?.runc?.path,
    declared.namesCniVersion && containerd?.settings.cni_bin_dir && `${containerd.settings.cni_bin_dir}/loopback`,
  ].flatMap((program) => program || []);
}

export function heldAmong(
  installed: readonly Package[],
  owners: readonly string[],
  patterns: readonly string[],
): Package[] {
  const tests = patterns.map((pattern) => globPattern(pattern));
  return installed
    .filter(({ name }) => owners.includes(name) || tests.some((test) => test.test(name)))
    .map(({ name, version }) => ({ name, version }));
}

const TAKEN_AT_BOOT =
  /^(linux-image-.+|kernel(-core|-rt|-rt-core|-uek|-uek-core)?|linux-firmware|(intel|amd64)-microcode|microcode_ctl|libc6|glibc|systemd|dbus|dbus-broker|dbus-daemon)$/;

/** By the time of installing, not by version: a boot loader that is told to keep an old kernel would never be content. */
export function installedSinceBoot(installed: readonly Installed[], booted: number, now: number): string[] {
  const names = installed
    .filter(({ name, installedAt }) => TAKEN_AT_BOOT.test(name) && installedAt > booted && installedAt <= now)
    .map(({ name }) => name);
  return [...new Set(names)];
}

const REBOOT_REQUIRED = '/run/reboot-required';

export async function survey(
  host: Asker,
  manager: Manager,
  programs: readonly string[],
  patterns: readonly string[],
): Promise<Survey> {
  const found = await ask(host, {
    list: manager.list,
    owners: sh`for program in ${programs}; do
  file=$(command -v "$program") || continue
  for path in "$file" "$(readlink -f "$file")"; do ${manager.owner}; done
done; :`,
    interrupted: WAS_INTERRUPTED,
    required: sh`[ -e ${REBOOT_REQUIRED} ]`,
    clock: sh`sed -n 's/^btime //p' /proc/stat && date +%s`,
  });
  const installed = installedIn(found.list);
  const held = heldAmong(installed, manager.ownersIn(found.owners.out), patterns);
  const [booted = 0, now = 0] = parsed("the host's clock", 'two numbers', () => {
    const times = linesOf(found.clock, "the host's clock").map(Number);
    return times.length === 2 && times.every((time) => time > 0) ? times : undefined;
  });
  const known = {
    held,
    interrupted: found.interrupted.rc === 0,
    awaitsBoot: [...(found.required.rc === 0 ? [REBOOT_REQUIRED] : []), ...installedSinceBoot(installed, booted, now)],
  };
  // Until dpkg has finished, apt-get cannot say what is left.
  if (known.interrupted) return { ...known, updates: [], leftOut: [] };
  const rehearsed = await ask(host, { updates: manager.update(held, { rehearse: true }), offers: manager.offers });
  const updates = manager.updatesIn(rehearsed.updates);
  const has = (list: readonly Package[], name: string): boolean => list.some((each) => each.name === name);
  const offers = manager.updatesIn(rehearsed.offers);
  return { ...known, updates, leftOut: offers.filter(({ name }) => has(installed, name) && !has(updates, name)) };
}
