// The variables that send a node's pulls through a proxy.
import { overlap, splitEndpoint } from '../addresses.js';
import { textAt } from '../observe/documents.js';
import type { Settings } from '../settings/groups.js';
import { OWN_ADDRESS } from '../upkeep/endpoint/address.js';
import { declaredConfiguration } from './kubeadm.js';
import type { Situation } from './model.js';

const DEFAULT_SUBNETS = { kubeadm: ['10.244.0.0/16', '10.96.0.0/12'], k3s: ['10.42.0.0/16', '10.43.0.0/16'] };

/** A value of the cluster's configuration, or else of the one that it is to be created with. */
function configured({ declared, cluster }: Situation, ...keys: string[]): string {
  return textAt(cluster?.configuration, ...keys) || textAt(declaredConfiguration(declared.settings), ...keys);
}

export function subnetsOf(situation: Situation): { pods: string[]; services: string[] } {
  const [pods = '', services = ''] = DEFAULT_SUBNETS[situation.distribution.steps];
  return {
    pods: (configured(situation, 'networking', 'podSubnet') || pods).split(','),
    services: (configured(situation, 'networking', 'serviceSubnet') || services).split(','),
  };
}

export function declaredProxy({ node_http_proxy, node_https_proxy }: Settings): Record<string, string> {
  return {
    ...(node_http_proxy && { HTTP_PROXY: node_http_proxy }),
    ...(node_https_proxy && { HTTPS_PROXY: node_https_proxy }),
  };
}

/**
 * Empty if no proxy is declared. The list has the node's network, and not the other nodes: it would change with each
 * join, and restart every member. It is the same before and after a cluster is created.
 */
export function proxyVariables(situation: Situation, kept: readonly string[] = []): Record<string, string> {
  const { declared, host, membership } = situation;
  const { settings } = declared;
  const proxy = declaredProxy(settings);
  if (Object.keys(proxy).length === 0) return {};
  const value = (...keys: string[]): string => configured(situation, ...keys);
  const { pods, services } = subnetsOf(situation);
  const { name, address } = membership;
  const direct = [
    ...['localhost', '127.0.0.1', '::1', name, address],
    ...host.machine.networks.filter((network) => address && overlap(network, `${address}/32`)),
    ...[splitEndpoint(value('controlPlaneEndpoint')).host].filter((each) => each !== OWN_ADDRESS),
    ...[...pods, ...services],
    ...['.svc', `.${value('networking', 'dnsDomain') || 'cluster.local'}`],
    ...settings.node_no_proxy,
    ...kept,
  ];
  return { ...proxy, NO_PROXY: [...new Set(direct.filter(Boolean))].join(',') };
}

/** Between double quotes in an environment file, these four characters are all that systemd unescapes. */
export function environmentLines(variables: Readonly<Record<string, string>>): string[] {
  return Object.entries(variables).map(([name, value]) => `${name}="${value.replace(/[\\"`$]/g, '\\$&')}"`);
}

export type ProxyPlan = {
  /** For tsplay's file of variables. Empty if there is to be none. */
  readonly lines: string[];
  /** What the service reached directly before tsplay gave it a proxy. */
  readonly kept: string;
  /** Whether the process has other variables than it is to have. */
  readonly stale: boolean;
};

/** A proxy that someone else has set up as declared is left to them. `file` is the text of tsplay's, if there is one. */
export function planProxy(
  situation: Situation,
  running: Readonly<Record<string, string>>,
  file: string | undefined,
): ProxyPlan {
  const { settings } = situation.declared;
  const kept = (file === undefined ? running.NO_PROXY : /^# Kept: (.*)$/m.exec(file)?.[1]) ?? '';
  const direct = kept.split(',').map((each) => each.trim());
  const isRunning =
    Object.entries(declaredProxy(settings)).every(([name, url]) => running[name] === url) &&
    settings.node_no_proxy.every((each) => direct.includes(each));
  const variables = file === undefined && isRunning ? {} : proxyVariables(situation, direct);
  const lines = environmentLines(variables);
  const differs = Object.entries(variables).some(([name, value]) => running[name] !== value);
  return { lines, kept, stale: lines.length > 0 ? differs : file !== undefined };
}
