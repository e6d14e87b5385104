import { isIP } from 'node:net';
import { resolve } from 'node:path';
import { InputError } from '../../document/diagnostic.js';
import { expandHome } from '../../template/search.js';
import type { Scope } from '../../template/template.js';
import { SOURCES } from '../settings/binaries.js';
import { hostsIn } from '../settings/kubernetes.js';
import { group, STEERS, setting } from '../settings/setting.js';
import {
  absolutePath,
  converted,
  type Fault,
  flag,
  refined,
  several,
  textThat,
  wholeNumber,
  word,
} from '../settings/shape.js';
import { environmentList } from './environment.js';
import { type Manifest, parseManifest } from './manifest.js';
import { DEFAULT_VERSION } from './plan/versions.js';
import { etcdVersion } from './release.js';

const MEMBER_NAME = /^[A-Za-z0-9][A-Za-z0-9._:-]*$/;
const DATA_DIR = /^((\/[A-Za-z0-9_][A-Za-z0-9 ._+@-]*){2,}|\/[A-Za-z0-9._-]*etcd[A-Za-z0-9._-]*)\/*$/;

const port = refined(wholeNumber(1), (value) => (value > 65535 ? { message: 'must be a port number' } : undefined), {
  schema: { maximum: 65535 },
});
const certificateName = textThat(
  'a host name or an IP address',
  (name) => isIP(name) !== 0 || /^(\*\.)?[\w-]+(\.[\w-]+)*$/.test(name),
  'etcd.example.com',
);

const RESTARTS = { kind: 'restart', how: 'Restarts the members that differ, one at a time.' } as const;
const BY_RESTORE = { kind: 'fixed', how: 'Take a snapshot, and restore it with the new value.' } as const;
const REISSUES = { kind: 'live', how: 'Issues the certificate again.' } as const;
const AT_RENEWAL = { kind: 'live', how: 'Counts from the next time that a certificate is issued.' } as const;
const inRecord = { effect: BY_RESTORE, observed: '`/etc/etcd/member`' } as const;
const trusted = { effect: BY_RESTORE, observed: '`/etc/etcd/pki/ca.crt`' } as const;
const steers = { effect: STEERS } as const;

const settings = {
  etcd_version: setting({
    shape: etcdVersion,
    default: '',
    shown: `what runs; ${DEFAULT_VERSION} for a new cluster`,
    description: 'All three parts, 3.4 or later.',
    effect: RESTARTS,
    observed: '`/proc/PID/exe --version`',
  }),
  etcd_env: setting({
    shape: environmentList,
    default: [],
    description:
      'The environment, as a Kubernetes `env` list with values or field references. `$`, `%` and quotes are text.',
    effect: RESTARTS,
    observed: '`/proc/PID/environ`',
  }),
  etcd_env_ignored: setting({
    shape: several(word),
    default: [],
    description: 'Names in the environment that something else sets, such as a systemd drop-in.',
    ...steers,
  }),
  etcd_manifest: setting({
    shape: word,
    default: '',
    description: 'An `EtcdCluster` manifest on the controller. It takes the place of `etcd_version` and `etcd_env`.',
    effect: RESTARTS,
    observed: 'the process',
  }),
  etcd_member_name: setting({
    shape: textThat('a name of letters, digits, ".", "_" and "-"', MEMBER_NAME, 'etcd1'),
    default: (scope) => String(scope.get('inventory_hostname')),
    shown: 'the inventory name',
    description: "The member's name.",
    ...inRecord,
  }),
  etcd_address: setting({
    shape: textThat('an IP address', (address) => isIP(address) !== 0, '192.0.2.11'),
    default: '',
    shown: "`node_ip`, `ip`, the member's present address, then the default route's",
    description: 'Where peers and clients reach the member. Clients are served on 127.0.0.1 too.',
    ...inRecord,
  }),
  etcd_client_port: setting({ shape: port, default: 2379, description: 'The port for clients.', ...inRecord }),
  etcd_peer_port: setting({ shape: port, default: 2380, description: 'The port for other members.', ...inRecord }),
  etcd_data_dir: setting({
    shape: converted(
      textThat('the absolute path of a folder for etcd alone, without quotes or backslashes', DATA_DIR, '/srv/etcd'),
      (path) => path.replace(/\/+$/, ''),
    ),
    default: '/var/lib/etcd',
    description: "The member's data.",
    effect: { kind: 'fixed', how: 'Stop one member, move the folder, declare the new path for that host, and run.' },
    observed: 'where the write-ahead log is',
  }),
  etcd_remove_members: setting({
    shape: several(word),
    default: [],
    description: 'Names or ids of members to remove. Nothing else ever removes a member.',
    ...steers,
  }),
  etcd_allow_downtime: setting({
    shape: flag,
    default: false,
    description: 'Lets a restart take the quorum away. A cluster of two needs it.',
    ...steers,
  }),
  etcd_start_timeout: setting({
    shape: wholeNumber(1),
    default: 120,
    description: 'Seconds that a member has to come back before it is rolled back.',
    ...steers,
  }),
  etcd_request_timeout: setting({
    shape: wholeNumber(1),
    default: 5,
    description: 'Seconds for one request to a member.',
    ...steers,
  }),
  etcd_download_url: setting({
    shape: converted(word, (url) => url.replace(/\/+$/, '')),
    default: (scope) => `${scope.get('github_url') || SOURCES.github_url.default}/etcd-io/etcd/releases/download`,
    shown: "etcd's releases under `github_url`",
    description: 'The folder of all releases, or the address of one `.tar.gz` with `SHA256SUMS` beside it.',
    ...steers,
  }),

  etcd_tls: setting({
    shape: flag,
    default: true,
    description: 'Whether peers and clients need a certificate.',
    ...inRecord,
  }),
  etcd_ca_cert_file: setting({
    shape: word,
    default: '',
    shown: 'a CA that tsplay makes',
    description: 'Your CA, as a PEM file on the controller. A relative path starts at the inventory.',
    ...trusted,
  }),
  etcd_ca_key_file: setting({
    shape: word,
    default: '',
    description: 'Its key, which may be a vault. It is not sent to any host.',
    ...trusted,
  }),
  etcd_cert_names: setting({
    shape: several(certificateName),
    default: [],
    description: "More names and addresses for the members' certificates.",
    effect: REISSUES,
    observed: '`/etc/etcd/pki/member.crt`, which etcd reads for each connection',
  }),
  etcd_cert_days: setting({
    shape: wholeNumber(1),
    default: 730,
    description: 'The life of a certificate.',
    effect: AT_RENEWAL,
    observed: "the certificate's end",
  }),
  etcd_cert_renew_days: setting({
    shape: wholeNumber(0),
    default: 180,
    description: 'A run renews a certificate that has fewer days left. That needs no restart.',
    ...steers,
  }),
  etcd_ca_days: setting({
    shape: wholeNumber(31),
    default: 7300,
    description: 'The life of a CA, at the time when tsplay makes one.',
    ...steers,
  }),
  etcd_client_dir: setting({
    shape: absolutePath,
    default: '/etc/etcd/client',
    description: "Where a client's certificate is put.",
    effect: { kind: 'live', how: 'Issues a certificate there. The old folder stays.' },
    observed: 'the files in it',
  }),
  etcd_client_name: setting({
    shape: word,
    default: 'kube-apiserver-etcd-client',
    description: "The common name of a client's certificate.",
    effect: REISSUES,
    observed: '`client.crt`',
  }),

  etcd_snapshot_dir: setting({
    shape: absolutePath,
    default: '/var/backups/etcd',
    description: 'Where a member saves snapshots.',
    ...steers,
  }),
  etcd_snapshots_kept: setting({
    shape: wholeNumber(0),
    default: 5,
    description: "How many of tsplay's snapshots stay there. The newest always does.",
    ...steers,
  }),
  etcd_snapshot_file: setting({
    shape: word,
    default: '',
    shown: '`etcd-TIME.db`, when saving',
    description: 'The file on the controller that `etcd-snapshot.yaml` writes, or that `etcd-restore.yaml` reads.',
    ...steers,
  }),
  etcd_snapshot_host: setting({
    shape: word,
    default: '',
    description: 'For a restore: the host that has `etcd_snapshot_file`, if the controller does not.',
    ...steers,
  }),
  etcd_restore_revision_bump: setting({
    shape: wholeNumber(0),
    default: 1_000_000_000,
    description: 'What a restore adds to the revision, so that watchers see that their caches are stale.',
    ...steers,
  }),
};

/** A file on the controller. A relative path starts at `from`, or else at the working folder. */
export function controllerPath(path: string, from: string = '.'): string {
  return resolve(from, expandHome(path));
}

export function readManifest(given: { etcd_manifest: string; etcd_tls: boolean }, scope: Scope): Manifest | undefined {
  if (!given.etcd_manifest) return undefined;
  const file = controllerPath(given.etcd_manifest);
  return parseManifest(scope.readFile(file), file, { hosts: hostsIn(scope, 'etcd'), tls: given.etcd_tls });
}

const faultIf = (wrong: boolean, name: keyof typeof settings, message: string, fix: string): Fault[] =>
  wrong ? [{ path: [name], message, fix }] : [];

export const etcdSettings = group(settings, [
  ({ etcd_client_port, etcd_peer_port }) =>
    faultIf(etcd_client_port === etcd_peer_port, 'etcd_peer_port', 'equals etcd_client_port', 'Use two ports.'),
  ({ etcd_cert_days, etcd_cert_renew_days }) =>
    faultIf(
      etcd_cert_days <= etcd_cert_renew_days,
      'etcd_cert_days',
      `must be more than etcd_cert_renew_days, which is ${etcd_cert_renew_days}`,
      'Otherwise every run would issue the certificates again.',
    ),
  ({ etcd_ca_cert_file: cert, etcd_ca_key_file: key }) => [
    ...faultIf(cert !== '' && key === '', 'etcd_ca_cert_file', 'is set without its key', 'Set etcd_ca_key_file.'),
    ...faultIf(key !== '' && cert === '', 'etcd_ca_key_file', 'is set without its CA', 'Set etcd_ca_cert_file.'),
  ],
  ({ etcd_member_name: name }) =>
    faultIf(
      !MEMBER_NAME.test(name),
      'etcd_member_name',
      `is needed, as ${JSON.stringify(name)} cannot be the name of a member`,
      'Use letters, digits, ".", "_" and "-".',
    ),
  ({ etcd_manifest, etcd_tls }, scope) => {
    try {
      readManifest({ etcd_manifest, etcd_tls }, scope);
      return [];
    } catch (error) {
      // A fault inside the file has its own place. One without is about the file as a whole.
      if (!(error instanceof InputError) || error.diagnostics.some(({ at }) => at)) throw error;
      return error.diagnostics.map(({ message, fix }) => ({
        path: ['etcd_manifest'],
        message: `is of no use: ${message}`,
        fix,
      }));
    }
  },
]);
