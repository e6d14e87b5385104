import { canonicalAddress, isAddress } from '../../addresses.js';
import type { CLUSTER } from '../../settings/kubernetes.js';
import { type Check, setting } from '../../settings/setting.js';
import { converted, flag, textThat } from '../../settings/shape.js';
import { isUnicast } from './ranges.js';

const vip = textThat(
  "a host's IP address, with no port or prefix length",
  (text) => isAddress(text) && !text.includes('%') && isUnicast(text),
  '192.0.2.10',
);

export const ENDPOINT = {
  control_plane_vip: setting({
    shape: converted(vip, canonicalAddress),
    default: '',
    description:
      "A free address in the control plane's subnet. keepalived keeps it on a host whose API server is ready. See [The endpoint](endpoint.md).",
    effect: {
      kind: 'restart',
      how: '`tsplay apply` gives the API servers a new certificate, one host at a time, and then sets up keepalived.',
    },
    observed: "The config that keepalived has loaded, and the API server's certificate.",
  }),
  api_relay: setting({
    shape: flag,
    default: true,
    description:
      "False if you run a balancer of your own in place of the [relay](endpoint.md#the-relay) on a node's loopback.",
    effect: {
      kind: 'live',
      how: '`tsplay apply` sets the relay up, reloads it as the control plane changes, or takes it away.',
    },
    observed: 'The config that HAProxy has loaded.',
  }),
};

export const ENDPOINT_CHECKS: readonly Check<typeof ENDPOINT & Pick<typeof CLUSTER, 'kubernetes_distribution'>>[] = [
  ({ control_plane_vip, kubernetes_distribution: name }) =>
    control_plane_vip && name !== 'kubeadm'
      ? [
          {
            path: ['control_plane_vip'],
            message: `has no effect under ${name}`,
            fix: 'Its agents balance over the servers by themselves. For other clients, give a balancer of yours as control_plane_endpoint.',
          },
        ]
      : [],
];
