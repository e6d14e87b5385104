import type { Dict } from '../../document/value.js';
import { type Script, sh } from '../../transport/script.js';
import { type Answers, type Asker, ask, linesOf, parsed } from './answers.js';
import { textAt, valueAt } from './documents.js';
import { FIREWALL_QUESTIONS, type Firewall, readFirewalls } from './firewall.js';

/** The hardware and the OS, as far as a node's plan depends on them. */
export interface Machine {
  readonly hostname: string;
  /** amd64, arm64, or what the kernel calls another. */
  readonly arch: string;
  readonly os: string;
  /** Empty for a system that gives no number, such as Debian's testing. */
  readonly osVersion: string;
  readonly osFamily: string;
  readonly kernel: string;
  readonly systemd: boolean;
  /** Null if the host has no program to list them. */
  readonly addresses: readonly string[] | null;
  readonly defaultAddress: string;
  /** The IPv4 subnets that it reaches with no gateway. */
  readonly networks: readonly string[];
  /** That of the default route for IPv6. */
  readonly defaultAddress6: string;
  /** The interfaces whose routes the kernel learns from routers, which it stops doing once it forwards. */
  readonly advertised: readonly string[];
  /** Its clock in seconds, and the controller's before and after it was read. */
  readonly clock: { readonly read: number; readonly between: readonly [number, number] };
  readonly swapInUse: boolean;
  readonly cgroupV2: boolean;
  /** Null for another C library. */
  readonly glibc: string | null;
  readonly hasCrictl: boolean;
  readonly hasBridgeModule: boolean;
  readonly cloudInit: boolean;
  /** The templates from which cloud-init writes /etc/hosts. */
  readonly hostsTemplates: string[];
}

export type MachineQuestion =
  'routes' | 'cgroupV2' | 'glibc' | 'crictl' | 'bridgeModule' | 'cloudInit' | 'hostsTemplates';

export const MACHINE_QUESTIONS: Record<MachineQuestion | 'advertised', Script> = {
  advertised: sh`ip -6 route show proto ra | sed -n 's/.* dev \([^ ]*\).*/\1/p' | sort -u | while read -r device; do ! grep -qx 1 "/proc/sys/net/ipv6/conf/$device/accept_ra" || echo "$device"; done`,
  routes: sh`awk '$3 == "00000000" && $8 != "FFFFFFFF" && $8 != "00000000" { print $2, $8 }' /proc/net/route`,
  cgroupV2: sh`[ -e /sys/fs/cgroup/cgroup.controllers ]`,
  glibc: sh`getconf GNU_LIBC_VERSION`,
  crictl: sh`command -v crictl`,
  bridgeModule: sh`[ -e /proc/sys/net/bridge ] || grep -qs '/br_netfilter\.ko' "/lib/modules/$(uname -r)/modules.dep"`,
  cloudInit: sh`[ -d /etc/cloud/cloud.cfg.d ]`,
  hostsTemplates: sh`for path in /etc/cloud/templates/hosts.*.tmpl; do [ ! -f "$path" ] || echo "$path"; done`,
};

const ARCHITECTURES: Readonly<Record<string, string>> = { x86_64: 'amd64', aarch64: 'arm64' };

/** What releases call the architecture that `uname -m` names. */
export const archOf = (machine: string): string => ARCHITECTURES[machine] ?? machine;

/** `facts` are those of the module `setup`. */
export function readMachine(
  answers: Answers<MachineQuestion> & Partial<Answers<'advertised'>>,
  facts: Dict,
  between: readonly [number, number],
): Machine {
  const fact = (name: string, ...keys: string[]): string => textAt(facts, `ansible_${name}`, ...keys);
  const lists = [facts.ansible_all_ipv4_addresses, facts.ansible_all_ipv6_addresses];
  return {
    hostname: fact('nodename'),
    arch: archOf(fact('architecture')),
    os: fact('distribution'),
    osVersion: /^\d.*/.exec(fact('distribution_version'))?.[0] ?? '',
    osFamily: fact('os_family'),
    kernel: fact('kernel'),
    systemd: fact('service_mgr') === 'systemd',
    addresses: lists[0] === undefined ? null : lists.flatMap((list) => list ?? []).map(String),
    defaultAddress: fact('default_ipv4', 'address') || fact('default_ipv6', 'address'),
    networks: networksIn(answers.routes.out),
    defaultAddress6: fact('default_ipv6', 'address'),
    advertised: answers.advertised ? linesOf(answers.advertised, 'the routes') : [],
    clock: {
      read: parsed("the host's clock", 'a number', () => Number(fact('date_time', 'epoch')) || undefined),
      between,
    },
    swapInUse: valueAt(facts, 'ansible_swaptotal_mb') !== 0,
    cgroupV2: answers.cgroupV2.rc === 0,
    glibc: /^glibc (\d+\.\d+)/.exec(answers.glibc.out)?.[1] ?? null,
    hasCrictl: answers.crictl.rc === 0,
    hasBridgeModule: answers.bridgeModule.rc === 0,
    cloudInit: answers.cloudInit.rc === 0,
    hostsTemplates: linesOf(answers.hostsTemplates, "cloud-init's templates"),
  };
}

/** The kernel prints an address and a mask in hexadecimal, last byte first. */
function networksIn(routes: string): string[] {
  return [...routes.matchAll(/^(\w{8}) (\w{8})$/gm)].map(([, address = '', mask = '']) => {
    const bits = Number.parseInt(mask, 16).toString(2).replaceAll('0', '').length;
    return `${[...Buffer.from(address, 'hex')].reverse().join('.')}/${bits}`;
  });
}

/** What only a new node is asked, since a busy member has thousands of sockets. */
export interface Room {
  readonly listening: readonly number[];
  readonly freeMegabytes: ReadonlyMap<string, number>;
  readonly firewalls: readonly Firewall[];
}

type RoomAnswers = Answers<'sockets' | 'disks'> & Partial<Answers<Firewall['name']>>;

export function askRoom(host: Asker, folders: readonly string[]): Promise<RoomAnswers> {
  return ask(host, {
    ...FIREWALL_QUESTIONS,
    sockets: sh`cat /proc/net/tcp && { [ ! -e /proc/net/tcp6 ] || cat /proc/net/tcp6; }`,
    disks: sh`(for folder in ${folders}; do
  until [ -e "$folder" ]; do folder=$(dirname -- "$folder"); done
  df -Pk -- "$folder" || exit
done)`,
  });
}

export function readRoom(answers: RoomAnswers, folders: readonly string[]): Room {
  const sockets = linesOf(answers.sockets, 'the open ports');
  const free = linesOf(answers.disks, 'the free disk space').flatMap(
    (line) => / (\d+) +(?:\d+%|-) /.exec(line)?.[1] ?? [],
  );
  return {
    firewalls: readFirewalls(answers),
    listening: parsed('the open ports', "the kernel's table", () =>
      sockets[0]?.includes('local_address')
        ? sockets
            .flatMap((line) => /^ *\d+: \w+:(\w+) \S+ 0A /.exec(line)?.[1] ?? [])
            .map((port) => Number.parseInt(port, 16))
        : undefined,
    ),
    freeMegabytes: parsed('the free disk space', 'what df prints', () =>
      free.length === folders.length
        ? new Map(folders.map((folder, index) => [folder, Math.floor(Number(free[index]) / 1024)]))
        : undefined,
    ),
  };
}
