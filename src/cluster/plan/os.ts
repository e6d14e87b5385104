import type { Dict } from '../../document/value.js';
import { isDualStack } from './dual-stack.js';
import type { Situation } from './model.js';
import { proxyVariables } from './proxy.js';
import { hostsEntries } from './reach.js';

export type OsPlan = {
  readonly due: boolean;
  readonly skip_reason: string;
  readonly uses_apt: boolean;
  readonly packages: string[];
  /** The proxy, as package managers read it. */
  readonly environment: Record<string, string>;
  readonly swap_in_use: boolean;
  readonly modules: string[];
  readonly sysctls: Dict;
  /** The lines for /etc/hosts. */
  readonly hosts: string;
  readonly cloud_init: boolean;
  readonly hosts_templates: string[];
};

const PACKAGES: Readonly<Record<string, readonly string[]>> = {
  Debian: ['conntrack', 'iptables', 'iproute2', 'kmod', 'tar', 'gzip'],
  RedHat: ['conntrack-tools', 'iptables', 'iproute', 'kmod', 'tar', 'gzip'],
};

export const BASE_MODULES = ['overlay', 'br_netfilter'];

export const SYSCTLS = {
  'net.ipv4.ip_forward': 1,
  'net.bridge.bridge-nf-call-iptables': 1,
  'net.bridge.bridge-nf-call-ip6tables': 1,
};

/** In this order, or the host would lose the routes that routers have advertised to it. */
function ipv6Sysctls(advertised: readonly string[]): Dict {
  const keeping = advertised.map((device) => [`net.ipv6.conf.${device.replaceAll('.', '/')}.accept_ra`, 2]);
  return { ...Object.fromEntries(keeping), 'net.ipv6.conf.all.forwarding': 1 };
}

export function planOs(situation: Situation): OsPlan {
  const { settings } = situation.declared;
  const { machine } = situation.host;
  const { member, name, address } = situation.membership;
  const routesIPv6 = isDualStack(situation) || address.includes(':');
  // RHEL 10's cloud images leave it out. Without the kernel's version, dnf would take that of a newer kernel.
  const bridge =
    machine.osFamily === 'RedHat' && !machine.hasBridgeModule ? [`kernel-modules-extra-${machine.kernel}`] : [];
  const entries = [[name, address], ...Object.entries(hostsEntries(situation))];
  return {
    due: !member && !settings.skip_configure_os,
    skip_reason: member ? `${name} is already a member of the cluster` : 'skip_configure_os is set',
    uses_apt: machine.osFamily === 'Debian',
    packages: [...new Set([...(PACKAGES[machine.osFamily] ?? []), ...bridge, ...settings.configure_os_extra_packages])],
    environment: Object.fromEntries(
      Object.entries(proxyVariables(situation)).map(([key, value]) => [key.toLowerCase(), value]),
    ),
    swap_in_use: machine.swapInUse,
    modules: [...new Set([...BASE_MODULES, ...settings.configure_os_extra_modules])],
    sysctls: { ...SYSCTLS, ...(routesIPv6 && ipv6Sysctls(machine.advertised)), ...settings.configure_os_extra_sysctls },
    hosts: entries.map(([host, ip]) => `${ip} ${host}\n`).join(''),
    cloud_init: machine.cloudInit,
    hosts_templates: machine.hostsTemplates,
  };
}
