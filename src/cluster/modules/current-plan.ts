import { isDeepStrictEqual } from 'node:util';
import { unlessFaulty } from '../../document/diagnostic.js';
import type { Value } from '../../document/value.js';
import { type Context, TaskFailure } from '../../modules/module.js';
import type { Scope } from '../../template/template.js';
import type { HostScope } from '../../vars/resolver.js';
import { sourcesOf } from '../foreign/translate.js';
import type { Observed, Run, Situation } from '../plan/model.js';
import { type Plan, plan } from '../plan/plan.js';
import { DECLARED_VARIABLES, type Declared, declaredIn } from '../settings/declared.js';
import { DEFAULTS_ORIGIN } from '../settings/diagnose.js';
import { type Findings, findingsOf, hostOf, NOT_OBSERVED } from './findings.js';

const ETCD_CLIENT = ['etcd_endpoints', 'etcd_client_ca_file', 'etcd_client_cert_file', 'etcd_client_key_file'];

const INPUTS = new Set([
  ...DECLARED_VARIABLES,
  ...DECLARED_VARIABLES.flatMap(sourcesOf),
  'kube_apiserver_port',
  ...ETCD_CLIENT,
]);

/** Every task reads the plan, so the defaults are not worked out for it: they follow from these. */
function inputsIn(scope: Scope): (Value | undefined)[] {
  const names = 'setAmong' in scope ? (scope as HostScope).setAmong(INPUTS, DEFAULTS_ORIGIN) : INPUTS;
  return [scope.get('groups'), ...[...names].flatMap((name) => [name, unlessFaulty(() => scope.get(name))])];
}

type Planned = Plan & { readonly situation: Situation };

interface Made {
  readonly stamp: readonly unknown[] | undefined;
  readonly inputs: readonly (Value | undefined)[];
  readonly planned: Planned;
}

const lastPlans = new WeakMap<Observed, Made>();

/** The tasks of a role mostly have the same one, and then not even the inputs need to be rendered. */
function stampOf(scope: Scope, findings: Findings): readonly unknown[] | undefined {
  const own = 'stamp' in scope ? (scope as HostScope).stamp() : undefined;
  return own && [findings.revision, scope.get('ansible_play_hosts'), scope.get('role_path'), ...own];
}

function isSame(a: readonly unknown[] | undefined, b: readonly unknown[] | undefined): boolean {
  return a !== undefined && a.length === b?.length && a.every((item, index) => item === b[index]);
}

/**
 * The plan for the variables as a task sees them. It is made again whenever they differ, so a setting that is given
 * to one role, or set between two, is never passed over.
 */
export function planIn(scope: Scope, observed: Observed, findings: Findings): Planned {
  const last = lastPlans.get(observed);
  const stamp = stampOf(scope, findings);
  if (last && isSame(stamp, last.stamp)) return last.planned;
  const inputs = [findings.revision, observed.cluster ? null : scope.get('ansible_play_hosts'), ...inputsIn(scope)];
  const planned = last && isDeepStrictEqual(last.inputs, inputs) ? last.planned : planAnew(scope, observed, findings);
  lastPlans.set(observed, { stamp, inputs, planned });
  return planned;
}

function planAnew(scope: Scope, observed: Observed, findings: Findings): Planned {
  const declared = declaredIn(scope);
  const situation = { ...observed, declared, run: runOf(scope, declared, observed, findings) };
  return { ...plan(situation), situation };
}

export function currentPlan(context: Context): Planned {
  const findings = findingsOf(context);
  const observed = findings.observed(hostOf(context));
  if (!observed) throw new TaskFailure(NOT_OBSERVED);
  return planIn(context.scope, observed, findings);
}

function runOf(
  scope: Scope,
  { controlPlaneHosts, settings }: Declared,
  { cluster }: Observed,
  findings: Findings,
): Run {
  const inPlay = cluster ? [] : [scope.get('ansible_play_hosts')].flat();
  const takingPart = (hosts: readonly string[]): string[] =>
    hosts.filter((host) => !settings.prepare_members_only || findings.observed(host)?.membership.member);
  const [endpoints, caFile, certFile, keyFile] = ETCD_CLIENT.map((name) => scope.get(name));
  return {
    founder: controlPlaneHosts.find((host) => inPlay.includes(host)) ?? '',
    withName: (name) => takingPart(findings.hostsWith('name', name)),
    withAddress: (address) => takingPart(findings.hostsWith('address', address)),
    controlPlane: controlPlaneHosts.flatMap((name) => {
      const { membership, host } = findings.observed(name) ?? {};
      return membership?.member
        ? [{ host: name, version: membership.node?.version ?? '', upgrading: Boolean(host?.upgrading) }]
        : [];
    }),
    planes: takingPart(controlPlaneHosts).flatMap((name) => findings.observed(name) ?? []),
    etcdClient:
      Array.isArray(endpoints) && caFile !== undefined
        ? {
            endpoints: endpoints.map(String),
            caFile: String(caFile),
            certFile: String(certFile),
            keyFile: String(keyFile),
          }
        : null,
  };
}
