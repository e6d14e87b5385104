import type { CLUSTER } from '../../settings/kubernetes.js';
import { type Check, setting } from '../../settings/setting.js';
import { refined, wholeNumber } from '../../settings/shape.js';

/** More would have a year's certificate due for most of its life. */
const MOST_DAYS = 180;
/** k3s and k8e renew as they start, but only what has fewer days left. */
const K3S_DAYS = 90;

export const CERTIFICATES = {
  certificates_renew_days: setting({
    shape: refined(
      wholeNumber(),
      (days) => (days > MOST_DAYS ? { message: `is ${days}`, fix: `Use ${MOST_DAYS} or less.` } : undefined),
      { schema: { maximum: MOST_DAYS } },
    ),
    default: 60,
    description: `\`tsplay apply\` renews a [certificate](certificates.md) that has fewer days left. At most ${MOST_DAYS}, or ${K3S_DAYS} under k3s and k8e.`,
    observed: 'The files, what the API server and etcd serve, and when each process started.',
    effect: { kind: 'restart', how: '`tsplay apply` restarts what holds a renewed certificate, one host at a time.' },
  }),
};

export const CERTIFICATES_CHECKS: readonly Check<
  typeof CERTIFICATES & Pick<typeof CLUSTER, 'kubernetes_distribution'>
>[] = [
  ({ certificates_renew_days: days, kubernetes_distribution: name }) =>
    name === 'kubeadm' || days <= K3S_DAYS
      ? []
      : [
          {
            path: ['certificates_renew_days'],
            message: `is ${days}, but ${name} renews a certificate only in its last ${K3S_DAYS} days`,
            fix: `Use ${K3S_DAYS} or less.`,
          },
        ],
];
