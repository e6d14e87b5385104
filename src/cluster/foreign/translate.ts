import type { Value } from '../../document/value.js';
import { combined, nested } from '../../inventory/foreign/forms.js';
import type { Scope } from '../../template/template.js';
import type { HostScope } from '../../vars/resolver.js';
import type { Shape } from '../settings/shape.js';
import { KUBESPRAY } from './kubespray.js';
import { Given, OTHER_FORM, type Rule, Untranslatable } from './rule.js';

export interface Translation {
  /** Undefined if no other tool's variable gives the setting a value. */
  readonly value?: Value;
  /** The variables that make up the value. */
  readonly from: readonly string[];
  /** Those, and the ones whose values tsplay has anyway. */
  readonly taken: readonly string[];
  readonly left: ReadonlyMap<string, string>;
}

const BY_SETTING = new Map<string, Rule[]>();
for (const rule of KUBESPRAY) {
  const [setting = ''] = rule.to.split('.');
  BY_SETTING.set(setting, [...(BY_SETTING.get(setting) ?? []), rule]);
}

export const TRANSLATED_SETTINGS: readonly string[] = [...BY_SETTING.keys()];

/** Other tools' variables that may give a setting its value. */
export function sourcesOf(setting: string): readonly string[] {
  return SOURCES.get(setting) ?? [];
}

const SOURCES = new Map(
  [...BY_SETTING].map(([setting, rules]) => [setting, [...new Set(rules.flatMap(({ from }) => from))]]),
);

/** Those that hold the whole value, in the setting's own shape. */
export function otherNamesOf(setting: string): string[] {
  return BY_SETTING.get(setting)?.flatMap(({ from, strict }) => (strict ? from : [])) ?? [];
}

/** Settings that k3s and k8e do not read. */
const KUBEADM_ONLY = /^(kubeadm_|container_runtimes$)/;

export function translatedValue(setting: string, shape: Shape<unknown>, scope: Scope): Value | undefined {
  const isAnySet = !('has' in scope) || sourcesOf(setting).some((name) => (scope as HostScope).has(name));
  return isAnySet ? translate(setting, shape, scope).value : undefined;
}

/** What other tools' variables say about a setting, whether or not it is declared itself. */
export function translate(setting: string, shape: Shape<unknown>, scope: Scope): Translation {
  let value: Value | undefined;
  const [from, taken, left] = [new Set<string>(), new Set<string>(), new Map<string, string>()];
  for (const rule of BY_SETTING.get(setting) ?? []) {
    const given = new Given(scope, rule.strict ?? false);
    const part = given.attempt(rule.from, () => {
      const converted = rule.convert(given);
      if (converted === undefined) return undefined;
      const distribution = KUBEADM_ONLY.test(setting) && scope.get('kubernetes_distribution');
      if (distribution && distribution !== 'kubeadm') throw new Untranslatable('it is for kubeadm only');
      const whole = nested(rule.to.split('.').slice(1), converted);
      if (!rule.strict && shape.read(whole, [], []) === undefined) throw new Untranslatable(OTHER_FORM);
      return whole;
    });
    if (part !== undefined) value = combined(value, part);
    for (const name of given.taken) for (const names of part === undefined ? [taken] : [taken, from]) names.add(name);
    for (const [name, why] of given.left) left.set(name, why);
  }
  return { value, from: [...from], taken: [...taken], left };
}
