// What an upgrade keeps of a kubelet's settings. Its unit and any config file of its own are simply left alone.
import { type Dict, isDict, own, type Value } from '../../document/value.js';
import { pythonRegex } from '../../template/regex.js';
import { textAt, valueAt } from '../observe/documents.js';
import { KUBELET_PATCH } from '../plan/kubeadm.js';
import { merged } from '../plan/merge.js';
import { mergePatch, withEdits } from './edits.js';
import { type Flags, grouped, type Rejection } from './flags.js';
import type { Discards } from './losses.js';

/** How kubeadm writes a key that is not set. Each version writes a few more of them. */
function isUnset(value: Value | undefined): boolean {
  return isDict(value) ? Object.values(value).every(isUnset) : ['', '0s', '0', 0].some((each) => each === value);
}

/**
 * The cluster's config as the node's last declared patches left it, so that what they set does not pass for an edit.
 * What its join added is not given again, and so must.
 */
function patched(shared: Dict, actual: Dict, patches: ReadonlyMap<string, Value>): Dict {
  const layers = [...patches]
    .filter(([file]) => file.startsWith('kubeletconfiguration') && file !== KUBELET_PATCH)
    .map(([, patch]): Dict => {
      if (isDict(patch)) return patch;
      const keys = [patch].flat().map((operation) => textAt(operation, 'path').split('/')[1] ?? '');
      return Object.fromEntries(keys.map((key) => [key, own(actual, key) ?? null]));
    });
  return merged(shared, ...layers);
}

/** kubeadm writes config.yaml anew from the cluster's ConfigMap. The patch puts the node's own edits back in. */
export function keptConfig(
  { shared, actual, patches }: { shared: Dict; actual: Dict; patches: ReadonlyMap<string, Value> },
  discards: Discards,
): { patch: Dict; kept: string[] } {
  const kept: string[] = [];
  const versions = { base: patched(shared, actual, patches), actual, next: shared };
  const wanted = withEdits(versions, 'kubelet.config', (name, { base, actual: value }) => {
    // An operator adds failCgroupV1 to the ConfigMap for the very upgrade that needs it.
    if (value === undefined && (isUnset(base) || name === 'kubelet.config.failCgroupV1')) return false;
    if ((base === undefined && (value === '' || value === '0s')) || discards(name)) return false;
    const isKubeadms = name.endsWith('.containerRuntimeEndpoint') || value === '/run/systemd/resolve/resolv.conf';
    if (!isKubeadms) kept.push(name);
    return true;
  });
  return { patch: mergePatch(shared, isDict(wanted) ? wanted : shared), kept };
}

/** The command line, with the config file's feature gates added, since a trial ends before that file is read. */
export function flagsToTry(words: readonly string[], config: Dict | null): Flags {
  const gates = valueAt(config, 'featureGates');
  const more = Object.entries(isDict(gates) ? gates : {}).map(([name, value]) => `--feature-gates=${name}=${value}`);
  return grouped([...more, ...words]);
}

/** They have long had no effect, and kubeadm itself takes them out of the file that it wrote them to. */
export const OBSOLETE = ['kubelet.flags.pod-infra-container-image', 'kubelet.flags.container-runtime'];

export type Deletion = { readonly path: string; readonly regexp: string };

const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

function spellingsOf({ kind, name }: Rejection, flags: Flags): string {
  if (kind === 'featureGates')
    return String.raw`(?<=[=,])${name}=\w+,?|^[ \t]+"?${name}"?[ \t]*:[ \t]*\w+[ \t]*(#.*)?(\n|$)`;
  const values = (flags[name] ?? [])
    .filter((word) => word !== `--${name}`)
    .map((word) => escaped(word.replace(`--${name}=`, '')))
    .flatMap((value) => [`"${value}"`, `'${value}'`, String.raw`\\"${value}\\"`, value]);
  const value = values.length > 0 ? String.raw`(=|[ \t]+)(${values.join('|')})` : '';
  return String.raw`(?<![\w-])--${escaped(name)}${value}(?=[\s"']|$)`;
}

/** What takes a flag or a gate out of each of the kubelet's files that holds it. */
export function deletionsOf(rejection: Rejection, flags: Flags, files: ReadonlyMap<string, string>): Deletion[] {
  const regexp = spellingsOf(rejection, flags);
  const pattern = pythonRegex(regexp, { multiline: true });
  return [...files].filter(([, text]) => text.search(pattern) >= 0).map(([path]) => ({ path, regexp }));
}
