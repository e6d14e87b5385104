// How a member's OS differs from what is declared, and what closes that.
import type { Value } from '../../document/value.js';
import { normal } from '../../modules/system/sysctl.js';
import type { Entry, Leaf } from '../observe/applied.js';
import type { Difference, Situation } from '../plan/model.js';
import { BASE_MODULES, SYSCTLS } from '../plan/os.js';
import { toleratesSwap } from './kubelet.js';
import { entriesAfter } from './wishes.js';

export type OsRepair = {
  readonly packages: string[];
  readonly swap: boolean;
  /** The modules to load at boot. Null if the list and the kernel are as declared. */
  readonly modules: string[] | null;
  /** One that is not `kept` leaves tsplay's file. A null value leaves the kernel's as it is. */
  readonly sysctls: { name: string; value: string | null; kept: boolean }[];
  /** The lines of tsplay's block in /etc/hosts. Null if it is as declared. */
  readonly hosts: string | null;
};

export const NO_REPAIR: OsRepair = { packages: [], swap: false, modules: null, sysctls: [], hosts: null };

/** A host that others set up may do without a bridge's filters, as some pod networks do. None can without this. */
const FORWARDS = { 'net.ipv4.ip_forward': 1 };
export const FOR_IPV6 = /^net\.ipv6\.conf\.(all\.forwarding|[^.]+\.accept_ra)$/;

const asRead = (value: Value): string => (typeof value === 'boolean' ? String(Number(value)) : normal(String(value)));

/** Whether configure-OS has run on the host. */
export const isSetUpByTsplay = ({ host }: Situation): boolean =>
  BASE_MODULES.every((name) => host.running.os.bootModules.includes(name));

function sysctlLeaves({ declared }: Situation): Leaf[] {
  return Object.entries(declared.settings.configure_os_extra_sysctls).map(([name, value]) => ({
    setting: 'configure_os_extra_sysctls',
    path: [name],
    value: asRead(value),
  }));
}

export function sysctlEntries(situation: Situation): Entry[] {
  const { applied, running } = situation.host;
  return entriesAfter(
    sysctlLeaves(situation),
    applied.sysctl ?? [],
    ([name = '']) => running.os.sysctls.get(name) ?? null,
  );
}

const difference = (setting: Difference['setting'], key: string, declared: Value, running: Value): Difference => ({
  ...{ setting, key, declared, running },
  ...{ of: 'node', component: 'os' },
});

function planSysctls(situation: Situation): { repair: OsRepair['sysctls']; differences: Difference[] } {
  const { declared, host } = situation;
  const { sysctls, bootSysctls } = host.running.os;
  const extra = declared.settings.configure_os_extra_sysctls;
  const before = new Map(host.applied.sysctl?.map(({ path, before }) => [path[0], before]));
  const ipv6 = [...bootSysctls].filter(([name]) => FOR_IPV6.test(name) && !before.has(name));
  const needed = isSetUpByTsplay(situation) ? SYSCTLS : FORWARDS;
  const wanted: Record<string, Value> = { ...(sysctls.size > 0 && needed), ...Object.fromEntries(ipv6), ...extra };
  const changing = Object.entries(wanted)
    .map(([name, value]) => ({ name, value: asRead(value), kept: true }))
    .filter(({ name, value }) => sysctls.get(name) !== value || (bootSysctls.get(name) ?? value) !== value);
  const leaving = [...bootSysctls]
    .filter(([name]) => !(name in wanted))
    .map(([name, set]) => {
      const earlier = sysctls.get(name) === set ? before.get(name) : null;
      return { name, value: typeof earlier === 'string' ? earlier : null, kept: false };
    });
  const repair = [...changing, ...leaving];
  const differences = repair.map(({ name, value, kept }) => {
    const running = sysctls.get(name) ?? null;
    const setting = kept && !(name in extra) ? null : 'configure_os_extra_sysctls';
    return value === null || value === running
      ? difference(setting, `${name} at boot`, kept ? value : null, bootSysctls.get(name) ?? null)
      : difference(setting, name, value, running);
  });
  return { repair, differences };
}

function planHosts({ declared, cluster, host, membership }: Situation): {
  repair: string | null;
  differences: Difference[];
} {
  const { hostsBlock, hostsLines } = host.running.os;
  const { hosts_entries } = declared.settings;
  const wanted = new Map(
    Object.entries(hosts_entries).flatMap(([names, address]) =>
      names.split(/ +/).map((name) => [name, address] as const),
    ),
  );
  // The cluster's own names came with the join, or are in use whoever declared them.
  const stays = (name: string): boolean => name === membership.name || name in (cluster?.hostsEntries ?? {});
  const isLike = (one: string, other: string): boolean => one.includes(':') === other.includes(':');
  const differences = [
    ...[...wanted].flatMap(([name, address]): Difference[] => {
      const first = hostsLines.find((line) => line.names.includes(name) && isLike(line.address, address));
      if (first?.address === address) return [];
      const isOurs = !first || hostsBlock.some((line) => line.address === first.address && line.names.includes(name));
      const refusal = `A line of /etc/hosts that is not tsplay's gives it ${first?.address}. Take that out.`;
      return [{ ...difference('hosts_entries', name, address, first?.address ?? null), ...(!isOurs && { refusal }) }];
    }),
    ...hostsBlock.flatMap(({ address, names }) =>
      names
        .filter((name) => !wanted.has(name) && !stays(name))
        .map((name) => difference('hosts_entries', name, null, address)),
    ),
  ];
  const kept = hostsBlock.flatMap(({ address, names }) =>
    names.filter((name) => stays(name) && !wanted.has(name)).map((name) => [name, address]),
  );
  const lines = [...kept, ...Object.entries(hosts_entries)].map(([names, address]) => `${address} ${names}\n`);
  return { repair: differences.length > 0 ? lines.join('') : null, differences };
}

export function planOsRepair(situation: Situation): { repair: OsRepair; differences: Difference[] } {
  const { declared, host, distribution } = situation;
  const { settings } = declared;
  if (settings.skip_configure_os) return { repair: NO_REPAIR, differences: [] };
  const { os } = host.running;
  const swap = host.machine.swapInUse && distribution.steps === 'kubeadm' && !toleratesSwap(situation);
  const packages = settings.configure_os_extra_packages.filter((name) => os.missingPackages.includes(name));
  const modules = [
    ...new Set([...(isSetUpByTsplay(situation) ? BASE_MODULES : []), ...settings.configure_os_extra_modules]),
  ];
  const ofModules = [
    ...modules
      .filter((name) => os.missingModules.includes(name))
      .map((name) => difference('configure_os_extra_modules', name, 'loaded', null)),
    ...os.bootModules
      .filter((name) => !modules.includes(name))
      .map((name) => difference('configure_os_extra_modules', `${name} at boot`, null, 'loaded')),
  ];
  const [sysctls, hosts] = [planSysctls(situation), planHosts(situation)];
  const lacksKey = sysctls.repair.some(({ name }) => !os.sysctls.has(name));
  return {
    repair: {
      packages,
      swap,
      modules: ofModules.length > 0 || lacksKey ? modules : null,
      sysctls: sysctls.repair,
      hosts: hosts.repair,
    },
    differences: [
      ...(swap ? [difference(null, 'swap', 'off', 'on')] : []),
      ...packages.map((name) => difference('configure_os_extra_packages', name, 'installed', null)),
      ...ofModules,
      ...sysctls.differences,
      ...hosts.differences,
    ],
  };
}
