import { certificatesIn, tidyPem } from '../certificates.js';
import { REPLACES_PODS } from './effects.js';
import type { ReadFile } from './registries.js';
import { setting, type ValuesOf } from './setting.js';
import { type Fault, mapping, record, refined, type TypeOf, text, textThat, word } from './shape.js';

const policy = refined(mapping, (given) =>
  Object.keys(given).length === 0 || (Array.isArray(given.rules) && given.rules.length > 0)
    ? undefined
    : { message: 'needs a list of "rules"', fix: 'Write it as in { rules: [{ level: Metadata }] }.' },
);

const provider = record(
  {
    issuer_url: textThat('an https:// URL', /^https:\/\/\S+$/, 'https://login.example.test'),
    client_id: word,
    username_claim: word,
    username_prefix: word,
    groups_claim: word,
    groups_prefix: word,
    ca: text,
    ca_file: word,
  },
  ['issuer_url', 'client_id'],
);

const IN_API_SERVER = {
  effect: REPLACES_PODS,
  observed: "The API server's command line and mounts, and its files if they are older than the process.",
};

export const API_SERVER = {
  audit_policy: setting({
    shape: policy,
    default: {},
    description: 'Turns [audit logging](apply.md#audit-logging-oidc-and-encryption) on, as `{rules: [...]}`.',
    ...IN_API_SERVER,
  }),
  audit_log_path: setting({
    shape: textThat('an absolute path in a folder of its own', /^(\/[^\n/]+){3,}$/, '/var/log/audit-k8s/audit.log'),
    default: '/var/log/kubernetes/audit/audit.log',
    description: 'The log on each control-plane host. The API server may write to all of its folder.',
    ...IN_API_SERVER,
  }),
  oidc: setting<TypeOf<typeof provider> | null>({
    shape: provider,
    default: null,
    shown: '',
    description:
      'Logins by OpenID Connect: `issuer_url`, `client_id`, and optionally `username_claim`, `username_prefix`, `groups_claim`, `groups_prefix` and `ca` or `ca_file`.',
    ...IN_API_SERVER,
  }),
  encryption_secret: setting({
    shape: refined(text, (given) =>
      /^[A-Za-z0-9+/]{43}=$/.test(given)
        ? undefined
        : { message: 'must be 32 bytes in base64', fix: 'Make one with: head -c 32 /dev/urandom | base64' },
    ),
    default: '',
    description: 'The key that encrypts Secrets in etcd. Keep it in a vault, and keep old ones for old snapshots.',
    effect: {
      kind: 'restart',
      how: '`tsplay apply` replaces each API server three times, and writes every Secret again.',
    },
    observed: IN_API_SERVER.observed,
  }),
};

export function oidcFaults({ oidc }: Pick<ValuesOf<typeof API_SERVER>, 'oidc'>, readFile: ReadFile): Fault[] {
  const { ca, ca_file } = oidc ?? {};
  const fault = (key: string, message: string, fix: string): Fault[] => [{ path: ['oidc', key], message, fix }];
  if (ca && ca_file) return fault('ca_file', 'is set, and so is ca', 'Keep one.');
  const pem = ca_file ? readFile(ca_file) : ca;
  if (ca_file && pem === undefined)
    return fault(
      'ca_file',
      `names ${ca_file}, but there is no such file`,
      'Put it beside the inventory or the playbook.',
    );
  if (pem === undefined || certificatesIn(tidyPem(pem))) return [];
  return fault(ca_file ? 'ca_file' : 'ca', 'holds no certificate that can be read', "Give the issuer's CA as PEM.");
}
