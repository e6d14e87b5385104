import { isDeepStrictEqual } from 'node:util';
import { unlessFaulty } from '../../document/diagnostic.js';
import type { Unheeded } from '../../document/unheeded.js';
import { own, type Value } from '../../document/value.js';
import { isAmong, isBlank, truth } from '../../inventory/foreign/forms.js';
import type { Variables } from '../../modules/traits.js';
import type { Scope } from '../../template/template.js';
import { Deferred } from '../../vars/layer.js';
import { declaredAt, definitionOf, setAmong } from '../settings/diagnose.js';
import { hostsIn } from '../settings/kubernetes.js';
import type { Entries } from '../settings/setting.js';
import { KUBESPRAY } from './kubespray.js';
import { COMMON, NAMED, QUIET, WORKED_OUT } from './kubespray-names.js';
import { sourcesOf, TRANSLATED_SETTINGS, translate } from './translate.js';

const matcher = (patterns: readonly string[]): RegExp =>
  new RegExp(`^(?:${patterns.join('|').replaceAll('*', '\\w*')})$`);

/** Translated, but as likely to be the user's own as the names in COMMON. */
const SHORT = ['ip', 'ip6', 'node', 'http_proxy', 'https_proxy', 'no_proxy'];
const KNOWN = matcher([...Object.values(NAMED).flat(), ...COMMON, ...KUBESPRAY.flatMap(({ from }) => from)]);
const ANYONES = matcher([...COMMON, ...SHORT]);
const verdicts = new Map<string, boolean>();

export function isKubesprays(name: string): boolean {
  const verdict = verdicts.get(name) ?? KNOWN.test(name);
  verdicts.set(name, verdict);
  return verdict;
}

const KUBESPRAYS = { has: isKubesprays };

/** Kubespray's variables on one host that are neither translated nor what tsplay does anyway. */
export function unheededIn(scope: Scope, settings: Entries, { isRead }: Pick<Variables, 'isRead'>): Unheeded[] {
  const isForeign = (name: string): boolean => isKubesprays(name) && !own(settings, name);
  const names = setAmong(KUBESPRAYS, scope).filter((name) => isForeign(name) && declaredAt(name, scope));
  const isKubespray = names.some((name) => !ANYONES.test(name));
  const { taken, left } = translateAll(new Set(names), scope, settings);
  const item = (path: string): Unheeded => {
    const at = declaredAt(path.replace(/\[.*/, ''), scope);
    return { tool: 'Kubespray', name: path, at, why: left.get(path) };
  };
  const isOwn = (name: string): boolean =>
    isRead(name, isForeign) || (!isKubespray && ANYONES.test(name) && !left.has(name));
  const whole = names.filter((name) => (left.has(name) || !taken.has(name)) && !isQuiet(name, scope) && !isOwn(name));
  const parts = [...left.keys()].filter((path) => path.includes('['));
  return [...whole, ...parts].map(item).concat(bastionIn(scope));
}

function translateAll(
  names: ReadonlySet<string>,
  scope: Scope,
  settings: Entries,
): { taken: Set<string>; left: Map<string, string> } {
  const [taken, left] = [new Set<string>(), new Map<string, string>()];
  for (const setting of TRANSLATED_SETTINGS) {
    const sources = sourcesOf(setting).filter((name) => names.has(name));
    const shape = settings[setting]?.shape;
    if (!shape || sources.length === 0) continue;
    const found = unlessFaulty(() => translate(setting, shape, scope));
    // What fails here waits for the run, or is the error of the setting itself.
    for (const name of found?.taken ?? sources) taken.add(name);
    for (const [name, why] of found?.left ?? []) left.set(name, why);
    if (!found || found.value === undefined || !declaredAt(setting, scope)) continue;
    const typed = (value: Value | undefined): unknown => shape.read(value ?? null, [], []);
    if (isDeepStrictEqual(typed(found.value), typed(unlessFaulty(() => scope.get(setting))))) continue;
    for (const name of found.from) if (name !== 'ip' && name !== 'node') left.set(name, `${setting} is set`);
  }
  return { taken, left };
}

function isQuiet(name: string, scope: Scope): boolean {
  const usual = own(QUIET, name);
  if (usual === WORKED_OUT && definitionOf(name, scope)?.raw instanceof Deferred) return true;
  const value = unlessFaulty(() => scope.get(name));
  if (value === undefined) return false;
  if (isBlank(value) || (usual !== undefined && isAmong(value, [usual]))) return true;
  if (name === 'kube_network_plugin') return declaredAt('pod_network_manifest', scope) !== undefined;
  // The sample sets these whatever the pod network is.
  if (name.startsWith('kube_ovn_'))
    return (unlessFaulty(() => scope.get('kube_network_plugin')) ?? 'kube-ovn') !== 'kube-ovn';
  return /^enable_|_enabled?$/.test(name) && truth(value) === false;
}

/** Kubespray goes through a host of that name to reach the others. */
function bastionIn(scope: Scope): Unheeded[] {
  const isUnused = hostsIn(scope, 'bastion').includes('bastion') && !declaredAt('ansible_ssh_common_args', scope);
  const at = { file: String(scope.get('inventory_file')), line: 1, column: 1 };
  return isUnused ? [{ tool: 'Kubespray', name: 'the host bastion', at, why: 'give it to SSH as a ProxyJump' }] : [];
}
