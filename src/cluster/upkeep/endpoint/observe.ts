// What a host has of the relay and of the virtual address.
import { type Script, sh } from '../../../transport/script.js';
import { canonicalAddress, isSubnet } from '../../addresses.js';
import { type Answer, linesOf, parsed } from '../../observe/answers.js';
import { FIREWALL_QUESTIONS } from '../../observe/firewall.js';
import type { Host } from '../../observe/host.js';

export const SERVICES = { relay: 'tsplay-api-relay', vip: 'tsplay-vip' } as const;
export const VIP_CONFIG = '/etc/tsplay-vip.conf';
const VIP_CHECK = '/usr/local/sbin/tsplay-api-ready';
const PROGRAMS = { haproxy: '/usr/sbin/haproxy', keepalived: '/usr/sbin/keepalived', curl: '/usr/bin/curl' };
export type Program = keyof typeof PROGRAMS;

const unitOf = (name: string): string => `/etc/systemd/system/${name}.service`;
const bootLinkOf = (name: string): string => `/etc/systemd/system/multi-user.target.wants/${name}.service`;
/** Each unit copies its config there when it has loaded it, and systemd removes the copy when the service ends. */
const loadedBy = (name: string): string => `/run/${name}/loaded`;

const NAMES = Object.values(SERVICES);

/** A host that has neither service starts no process for these, and one that has starts one. */
export const SERVICE_QUESTIONS: Readonly<Record<string, Script>> = {
  endpointPaths: sh`for path in ${[...Object.values(PROGRAMS), VIP_CHECK, ...NAMES.map(unitOf), ...NAMES.map(bootLinkOf)]}; do [ ! -e "$path" ] || echo "$path"; done`,
  endpointTexts: sh`texts=; for path in ${[VIP_CONFIG, ...NAMES.map(loadedBy)]}; do [ ! -f "$path" ] || texts="$texts $path"; done
[ -z "$texts" ] || grep -H '' $texts || [ $? = 1 ]`,
};

/**
 * While the address is new to the host, one datagram to its discard port has the kernel ask the network who has it.
 * That finds a holder whose firewall drops everything, too. An old entry takes the kernel 8 seconds to confirm.
 */
export function vipQuestions(address: string): Record<string, Script> {
  const ifNew = (script: Script): Script => sh`[ -z "$vip_is_new" ] || { ${script}; }`;
  return {
    vipAddresses: sh`vip_is_new=; grep -qsF ${` ${address}/`} ${VIP_CONFIG} || vip_is_new=yes
ip -o address show scope global`,
    vipLinks: sh`grep -hs . /sys/class/net/*/address; :`,
    vipNeighbour: ifNew(sh`command -v bash >/dev/null || { echo 'bash is not installed' >&2; false; } && {
  bash -c 'echo >"/dev/udp/$0/9"' ${address} 2>/dev/null
  for try in 1 2 3 4 5 6 7 8 9 10 11 12; do
    entry=$(ip neighbour show to ${address})
    case $entry in *INCOMPLETE* | *DELAY* | *PROBE*) sleep 1 ;; *) break ;; esac
  done
  printf '%s\n' "$entry"
}`),
    firewalld: ifNew(FIREWALL_QUESTIONS.firewalld),
    ufw: ifNew(FIREWALL_QUESTIONS.ufw),
  };
}

export interface Service {
  /** The texts in /etc, and as the process loaded it. */
  readonly config: string | null;
  readonly loaded: string | null;
  /** Whether its unit, and all else that it needs besides its config, is there. */
  readonly complete: boolean;
  readonly enabled: boolean;
}

export interface Services {
  readonly relay: Service;
  readonly vip: Service;
  readonly missing: readonly Program[];
}

/** Null if the host was not asked. */
export function readServices({ upkeep: { endpointPaths, endpointTexts }, apiRelay }: Host): Services | null {
  if (!endpointPaths || !endpointTexts) return null;
  const what = "the endpoint's files";
  const paths = linesOf(endpointPaths, what);
  const texts = new Map<string, string>();
  for (const line of linesOf(endpointTexts, what)) {
    const [, path = '', text] = parsed(
      what,
      'a list of their lines',
      () => /^(\/[^:]+):(.*)$/s.exec(line) ?? undefined,
    );
    texts.set(path, `${texts.get(path) ?? ''}${text}\n`);
  }
  const service = (name: string, config: string | null, ...needs: string[]): Service => ({
    config: config?.trimEnd() ?? null,
    loaded: texts.get(loadedBy(name))?.trimEnd() ?? null,
    complete: [unitOf(name), ...needs].every((path) => paths.includes(path)),
    enabled: paths.includes(bootLinkOf(name)),
  });
  return {
    relay: service(SERVICES.relay, apiRelay, ...(isPlain(apiRelay ?? '') ? [] : [PROGRAMS.haproxy])),
    vip: service(SERVICES.vip, texts.get(VIP_CONFIG) ?? null, VIP_CHECK, PROGRAMS.keepalived, PROGRAMS.curl),
    missing: (Object.keys(PROGRAMS) as Program[]).filter((name) => !paths.includes(PROGRAMS[name])),
  };
}

const wordsAfter = (pattern: RegExp, text: string): string[] =>
  [...text.matchAll(pattern)].map(([, word = '']) => word);

/** Whether the config is for systemd's proxy, and not for HAProxy. */
export const isPlain = (config: string): boolean => /^SERVER=/m.test(config);

export function relayIn(config: string): { listen: string[]; servers: string[] } {
  return {
    listen: wordsAfter(/^(?:\s*bind |LISTEN=)(\S+)/gm, config),
    servers: wordsAfter(/^(?:\s*server api\d+ |SERVER=)(\S+)/gm, config).toSorted(),
  };
}

export function vipIn(config: string): { address: string; interface: string; source: string; peers: string[] } {
  const value = (key: string): string => new RegExp(`^\\s*${key} (\\S+)`, 'm').exec(config)?.[1] ?? '';
  const block = (key: string): string[] =>
    wordsAfter(/([^\s/]+)\S*/g, new RegExp(`^\\s*${key} \\{([^}]*)\\}`, 'm').exec(config)?.[1] ?? '');
  return {
    address: block('virtual_ipaddress')[0] ?? '',
    interface: value('interface'),
    source: value('unicast_src_ip'),
    peers: block('unicast_peer').toSorted(),
  };
}

export interface Network {
  /** `subnet` has the host's own address before its prefix length. */
  readonly addresses: readonly { readonly interface: string; readonly address: string; readonly subnet: string }[];
  readonly macs: readonly string[];
  /** The MAC address that answered for the virtual one, if the host asked and one did. */
  readonly answeredBy: string;
}

/** Null if the host was not asked. */
export function readNetwork({ upkeep: { vipAddresses, vipLinks, vipNeighbour } }: Host): Network | null {
  if (!vipAddresses || !vipLinks || !vipNeighbour) return null;
  return {
    addresses: addressesIn(vipAddresses),
    macs: linesOf(vipLinks, "the host's interfaces"),
    answeredBy:
      linesOf(vipNeighbour, 'who has control_plane_vip')
        .flatMap((line) => / lladdr (\S+)(?!.*(FAILED|INCOMPLETE))/.exec(line)?.[1] ?? [])
        .at(0) ?? '',
  };
}

function addressesIn(answer: Answer): Network['addresses'] {
  const what = "the host's addresses, which control_plane_vip needs the program ip for";
  return linesOf(answer, what).map((line) =>
    parsed(what, 'what ip prints', () => {
      const [, name = '', address = '', bits = address.includes(':') ? '128' : '32'] =
        /^\d+: (\S+)\s+inet6? ([^\s/]+)(?:\/(\d+))?/.exec(line) ?? [];
      const subnet = `${address}/${bits}`;
      return isSubnet(subnet) ? { interface: name, address: canonicalAddress(address), subnet } : undefined;
    }),
  );
}
