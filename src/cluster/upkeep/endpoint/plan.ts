// How a host's relay and virtual address differ from what is declared, and the steps' inputs.
import type { Value } from '../../../document/value.js';
import { hostList, when } from '../../../document/words.js';
import { type Refusal, refuseIf, type Situation } from '../../plan/model.js';
import { planRelay } from '../../plan/reach.js';
import { type Row, refused } from '../../reconfigure/row.js';
import { OWN_ENDPOINT } from './address.js';
import { hasOwnEndpoint, listensEverywhere, sharingRefusals } from './creation.js';
import {
  isPlain,
  type Program,
  readServices,
  relayIn,
  SERVICES,
  type Service,
  type Services,
  vipIn,
} from './observe.js';
import { configuredVip, declaredVip, isEndpoint, planVip, standingVip, type VipPlan, vipRefusals } from './vip.js';

/** `plain` is systemd's proxy: it needs no package, but knows one server only and cannot share its port. */
type Relay = 'haproxy' | 'plain';

/** What is to be done on the host. */
export type EndpointWork = {
  readonly due: boolean;
  readonly packages: string[];
  /** The program that is to relay as `node_plan.relay` says, if the relay must be written and started. */
  readonly relay: Relay | null;
  readonly vip: VipPlan | null;
  /** The services that are to go. */
  readonly removes: string[];
};

export type EndpointPlan = {
  readonly declared: EndpointWork;
  /** Without what needs "tsplay apply": the services only follow the control plane, and nothing is taken away. */
  readonly following: EndpointWork;
};

/** `told` is set for one that the plan lists among a member's stopped services. */
type Gap = { key: string; running: Value; declared: Value; action: string; refusal?: string; told?: true };

/** One service: how it differs, and whether that is closed by taking it away. */
type Part = { readonly gaps: readonly Gap[]; readonly goes?: true };

const NONE: Part = { gaps: [] };
const IDLE: EndpointWork = { due: false, packages: [], relay: null, vip: null, removes: [] };

const gap = (key: string, running: Value, declared: Value, action: string): Gap => ({ key, running, declared, action });

function valueGaps(running: Record<string, string | string[]>, wanted: typeof running, action: string): Gap[] {
  const text = (value: string | string[] = ''): string => [value].flat().join(', ');
  return Object.keys(running)
    .filter((key) => text(running[key]) !== text(wanted[key]))
    .map((key) => gap(key, text(running[key]) || null, text(wanted[key]), action));
}

function serviceGaps(name: string, action: string, { config, loaded, complete, enabled }: Service, told: Gap[]): Gap[] {
  return [
    ...(complete ? [] : [gap(name, 'incomplete', 'installed', 'installs it again')]),
    ...(complete && !enabled ? [gap(`${name} at boot`, 'disabled', 'enabled', '')] : []),
    ...(told.length === 0 && loaded !== null && loaded !== config
      ? [gap(`the config of ${name}`, 'changed since it was loaded', 'as declared', action)]
      : []),
    ...told,
  ];
}

const hasTrace = ({ config, loaded }: Service): boolean => config !== null || loaded !== null;

function relayFor(situation: Situation, { missing }: Services): Relay {
  const suffices = hasOwnEndpoint(situation) && planRelay(situation)?.servers.length === 1;
  return suffices && missing.includes('haproxy') && !listensEverywhere(situation) ? 'plain' : 'haproxy';
}

function relayPart(situation: Situation, services: Services): Part {
  const { declared, host } = situation;
  const { relay } = services;
  const wanted = planRelay(situation);
  const isStopped = host.running.stoppedServices.includes(SERVICES.relay);
  if (!wanted) {
    if (declared.settings.api_relay || !hasTrace(relay) || !hasOwnEndpoint(situation)) return NONE;
    const refusal = `The kubelet depends on it. Run a balancer of yours at ${OWN_ENDPOINT}, and stop ${SERVICES.relay} first.`;
    const going = gap(SERVICES.relay, 'installed', null, 'takes it away');
    return { gaps: [declared.isControlPlane || isStopped ? going : { ...going, refusal }], goes: true };
  }
  if (relay.config === null)
    return { gaps: [gap('servers', null, wanted.servers.join(', '), 'sets up the relay on the loopback')] };
  // A relay that is stopped has loaded nothing.
  const running = relay.loaded ?? relay.config;
  const action = isPlain(running) ? 'restarts the relay' : 'reloads HAProxy';
  const values = valueGaps(relayIn(running), wanted, action);
  const stopped: Gap[] = isStopped ? [{ ...gap(SERVICES.relay, 'stopped', 'running', 'starts it'), told: true }] : [];
  return { gaps: [...serviceGaps(SERVICES.relay, action, relay, values), ...stopped] };
}

function vipPart(situation: Situation, { vip }: Services, wanted: VipPlan | null): Part {
  if (!hasTrace(vip)) return wanted ? { gaps: [gap('address', null, wanted.address, 'sets up keepalived')] } : NONE;
  const running = vipIn(vip.loaded ?? vip.config ?? '');
  if (running.address !== wanted?.address && situation.membership.member && isEndpoint(situation, running.address)) {
    const refusal = "It is the cluster's endpoint, where every node finds the API servers. Declare the running value.";
    return { gaps: [{ ...gap('address', running.address, wanted?.address ?? null, ''), refusal }] };
  }
  if (!wanted) return { gaps: [gap('address', running.address, null, 'stops keepalived')], goes: true };
  const { address, interface: link, source, peers } = wanted;
  const values = valueGaps(running, { address, interface: link, source, peers }, 'reloads keepalived');
  const stopped = vip.loaded === null ? [gap(SERVICES.vip, 'stopped', 'running', 'starts it')] : [];
  return { gaps: [...serviceGaps(SERVICES.vip, 'reloads keepalived', vip, values), ...stopped] };
}

type Parts = { readonly relay: Part; readonly vip: Part; readonly wanted: VipPlan | null };

function partsOf(situation: Situation, services: Services): Record<keyof EndpointPlan, Parts> {
  const relay = relayPart(situation, services);
  const at = (address: string): Parts => {
    const wanted = address ? planVip(situation, address) : null;
    return { relay, vip: vipPart(situation, services, wanted), wanted };
  };
  const declared = at(declaredVip(situation));
  return { declared, following: { ...at(standingVip(situation)), ...(relay.goes && { relay: NONE }) } };
}

function workOf({ relay, vip, wanted }: Parts, { missing }: Services, program: Relay): EndpointWork {
  const isDue = ({ gaps }: Part): boolean => gaps.length > 0 && !gaps.some(({ refusal }) => refusal);
  const isSetUp = (part: Part): boolean => isDue(part) && !part.goes;
  const programs: Program[] = [
    ...(isSetUp(relay) && program === 'haproxy' ? (['haproxy'] as const) : []),
    ...(isSetUp(vip) ? (['keepalived', 'curl'] as const) : []),
  ];
  return {
    due: isDue(relay) || isDue(vip),
    packages: programs.filter((name) => missing.includes(name)),
    relay: isSetUp(relay) ? program : null,
    vip: isSetUp(vip) ? wanted : null,
    removes: [
      ...(isDue(vip) && vip.goes ? [SERVICES.vip] : []),
      ...(isDue(relay) && relay.goes ? [SERVICES.relay] : []),
    ],
  };
}

export function planEndpoint(situation: Situation): { plan: EndpointPlan; refusals: Refusal[] } {
  const services = readServices(situation.host);
  if (!services) return { plan: { declared: IDLE, following: IDLE }, refusals: sharingRefusals(situation) };
  const parts = partsOf(situation, services);
  const work = (each: Parts): EndpointWork => workOf(each, services, relayFor(situation, services));
  const plan = { declared: work(parts.declared), following: work(parts.following) };
  const { settings } = situation.declared;
  const { packages } = settings.prepare_apply ? plan.declared : plan.following;
  const isRefusedAsRow = configuredVip(situation.host) !== '' && parts.declared.vip.gaps.some(({ refusal }) => refusal);
  return {
    plan,
    refusals: [
      ...sharingRefusals(situation),
      ...(isRefusedAsRow || (settings.prepare_members_only && !plan.following.vip) ? [] : vipRefusals(situation)),
      ...refuseIf(
        settings.skip_configure_os && packages.length > 0,
        `the endpoint needs ${packages.join(' and ')}, and skip_configure_os is set: install that on the host`,
      ),
    ],
  };
}

export function relayWarnings(situation: Situation): string[] {
  const { cluster, declared, membership, run } = situation;
  if (membership.member || !declared.isControlPlane || !hasOwnEndpoint(situation)) return [];
  const absent = (cluster?.nodes ?? []).flatMap(({ name }) => (run.withName(name).length === 0 ? name : []));
  return when(
    absent.length > 0,
    `This run does not tell the relay on ${hostList(absent)} of ${membership.name}. Run "tsplay apply" on all nodes afterwards.`,
  );
}

/** Outside "tsplay plan" and "tsplay apply", only those that the playbook leaves. A new node's come with its join. */
export function endpointRows(situation: Situation): Row[] {
  const { declared, host, membership } = situation;
  const services = membership.member && readServices(host);
  if (!services) return [];
  const parts = partsOf(situation, services);
  const rowsOf = (part: 'relay' | 'vip', setting: 'api_relay' | 'control_plane_vip', component: string): Row[] => {
    const closed = declared.settings.prepare_apply ? [] : parts.following[part].gaps;
    return parts.declared[part].gaps
      .filter(
        ({ key, told, declared: value }) =>
          !told && !closed.some((each) => each.key === key && each.declared === value),
      )
      .map(({ refusal, told: _, action, ...values }) => ({
        ...{ host: declared.host, setting, ...values },
        ...(refusal ? refused(component, refusal) : { component, action, phase: 'endpoint' }),
      }));
  };
  return [...rowsOf('relay', 'api_relay', 'relay'), ...rowsOf('vip', 'control_plane_vip', 'vip')];
}
