// kubeadm's `extraArgs` are a mapping up to v1beta3, and a list of names and values from v1beta4. Either may be declared.
import { type Dict, isDict, type Value } from '../../document/value.js';
import { gates } from '../../inventory/foreign/forms.js';

function withExtraArgs(configuration: Dict, change: (flags: [string, Value][]) => Value): Dict {
  const entries = Object.entries(configuration).map(([key, value]) => {
    if (key !== 'extraArgs' || value === null) return [key, isDict(value) ? withExtraArgs(value, change) : value];
    const items = Array.isArray(value) && value.every(isDict) ? value : undefined;
    const flags = isDict(value)
      ? Object.entries(value)
      : items?.map((each): [string, Value] => [String(each.name), each.value ?? '']);
    return [key, flags ? change(flags) : value];
  });
  return Object.fromEntries(entries);
}

/** A ClusterConfiguration with its flags in the form that its `apiVersion` takes. */
export function inOwnForm(configuration: Dict): Dict {
  const isMapping = /v1beta[1-3]$/.test(String(configuration.apiVersion));
  return withExtraArgs(configuration, (flags) =>
    isMapping
      ? Object.fromEntries(flags.map(([name, value]) => [name, String(value)]))
      : flags.map(([name, value]) => ({ name, value: String(value) })),
  );
}

/** With one spelling for each flag and feature gate, by name, so that those which are not declared do not count. */
export function byFlagName(configuration: Dict): Dict {
  return withExtraArgs(configuration, (flags) => {
    const byName = new Map<string, string>();
    for (const [written, value] of flags) {
      const name = written === 'node-cidr-mask-size-ipv4' ? 'node-cidr-mask-size' : written;
      const text = String(value).replace(/^(True|False)$/, (word) => word.toLowerCase());
      byName.set(name, byName.has(name) ? `${byName.get(name)},${text}` : text);
    }
    return Object.fromEntries(
      [...byName].map(([name, text]) => [name, (name === 'feature-gates' && gates(text)) || text]),
    );
  });
}
