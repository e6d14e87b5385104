import { posix } from 'node:path';
import { CLUSTER } from '../../settings/kubernetes.js';
import { type Check, group, STEERS, setting } from '../../settings/setting.js';
import { converted, type Fault, flag, textThat, wholeNumber, word } from '../../settings/shape.js';

const SETS_TIMER = { kind: 'live', how: '`tsplay apply` sets the timer, and takes a backup to prove it.' } as const;

export const BACKUP = {
  backup_schedule: setting({
    shape: textThat("a time as systemd's OnCalendar takes it", /^[\w*][\w*:,./~+ -]*$/, '*-*-* 03:00'),
    default: '',
    shown: 'no timer',
    description: 'When each control-plane host saves a [backup](backup.md), as in `daily` or `*-*-* 03:00`.',
    effect: SETS_TIMER,
    observed: 'The timer that systemd has loaded, and the result of its last run.',
  }),
  backup_keep: setting({
    shape: wholeNumber(1),
    default: 7,
    description: 'How many archives of each kind (timer, upgrade, manual) stay on a host.',
    effect: SETS_TIMER,
    observed: 'The service that systemd has loaded for the timer.',
  }),
  backup_dir: setting({
    shape: converted(
      textThat('an absolute path of letters, digits and "._@+-"', /^(\/+[\w.@+-]+)+\/*$/, '/var/backups/kubernetes'),
      (path) => posix.resolve(path),
    ),
    default: '/var/backups/kubernetes',
    description: 'The folder for the archives on a control-plane host.',
    effect: SETS_TIMER,
    observed: 'The service that systemd has loaded for the timer.',
  }),
  backup_before_upgrade: setting({
    shape: flag,
    default: true,
    description: 'Save a backup of a stacked etcd before an upgrade begins, and stop if that fails.',
    effect: STEERS,
  }),
  backup_file: setting({
    shape: word,
    default: '',
    shown: '`cluster-TIME.tar.gz` for a backup',
    description: 'The archive that `backup-cluster.yaml` writes on the controller, or `restore-cluster.yaml` reads.',
    effect: STEERS,
  }),
  backup_host: setting({
    shape: word,
    default: '',
    shown: 'the controller',
    description: 'The host that has `backup_file`, for a restore.',
    effect: STEERS,
  }),
  restore_confirm: setting({
    shape: flag,
    default: false,
    description: 'Restore without asking. A run with no terminal needs it.',
    effect: STEERS,
  }),
};

const { kubernetes_distribution, etcd_external } = CLUSTER;
const KIND = { kubernetes_distribution, etcd_external };

export const EXTERNAL_WAY =
  'Use playbooks/etcd-snapshot.yaml and etcd-restore.yaml, and keep a copy of /etc/kubernetes.';

const ownWay = (name: string): string =>
  `Use "${name} etcd-snapshot", or etcd-snapshot-schedule-cron in k3s_server_config.`;

const onlyForKubeadm: Check<typeof KIND> = ({ kubernetes_distribution: name }) =>
  name === 'kubeadm'
    ? []
    : [{ path: ['kubernetes_distribution'], message: `is ${name}, which has backups of its own`, fix: ownWay(name) }];

export const BACKUP_CHECKS: readonly Check<typeof BACKUP & typeof KIND>[] = [
  (values): Fault[] => {
    if (values.backup_schedule === '') return [];
    const name = values.kubernetes_distribution;
    const fault = (message: string, fix: string): Fault[] => [{ path: ['backup_schedule'], message, fix }];
    if (name !== 'kubeadm') return fault(`has no effect under ${name}`, ownWay(name));
    return values.etcd_external ? fault('is only for a stacked etcd', EXTERNAL_WAY) : [];
  },
];

const { backup_schedule, backup_keep, backup_dir, backup_file, backup_host, restore_confirm } = BACKUP;

export const timerSettings = group({ backup_schedule, backup_keep, backup_dir });

/** A fault in any other setting must not keep a backup from being made. */
export const backupSettings = group({ backup_keep, backup_dir, backup_file, ...KIND }, [onlyForKubeadm]);

export const restoreSettings = group({ backup_file, backup_host, restore_confirm, ...KIND }, [
  onlyForKubeadm,
  ({ etcd_external: isExternal }) =>
    isExternal
      ? [{ path: ['etcd_external'], message: 'is true, but a backup holds a stacked etcd', fix: EXTERNAL_WAY }]
      : [],
  ({ backup_file: file }) =>
    file
      ? []
      : [
          {
            path: ['backup_file'],
            message: 'is not set',
            fix: 'Name the archive: -e backup_file=FILE.',
            missing: true,
          },
        ],
]);
