// k3s and k8e take their settings from config.yaml, the files beside it, and the command line, in that order.
import { type Dict, own, put, type Value } from '../../document/value.js';
import { isSecretName } from '../../vars/secrets.js';
import type { Distribution } from '../distributions.js';
import { WRITTEN_BY_TSPLAY } from '../host-paths.js';
import { mappingIn } from '../observe/documents.js';
import type { NodeRecord } from '../observe/nodes.js';
import { flagsSet } from './kubelet.js';
import { declarable, type Needs, together } from './needs.js';
import type { Surveyed } from './node.js';
import { proxySettings } from './proxy.js';
import { k3sRegistries } from './registries.js';

const listed = (value: Value | undefined): Value[] => [value ?? []].flat();

/** A flag that is given more than once is a list. */
function flagsIn(words: readonly string[]): Dict {
  const flags: Dict = {};
  for (const [, name = '', joined, apart] of words
    .join('\n')
    .matchAll(/^--([\w-]+)(?:=(.*)|\n(?!--[\w-]+$)(.*))?$/gm)) {
    const [earlier, value] = [own(flags, name), joined ?? apart ?? true];
    put(flags, name, earlier === undefined ? value : [...listed(earlier), value]);
  }
  return flags;
}

/** A key that ends in "+" adds to a list. */
export function k3sConfig({ files, service }: Surveyed, { config_dir }: Distribution): Dict {
  const paths = [...files.keys()].filter((path) => path.startsWith(`${config_dir}/config.yaml`)).sort();
  const url = service.environment.K3S_URL ?? service.environment.K8E_URL;
  const layers = [...paths.map((path) => mappingIn(files.get(path) ?? '', path)), url ? { server: url } : {}];
  const config: Dict = {};
  for (const [key, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const name = key.replace(/\+$/, '');
    put(config, name, name === key ? value : [...listed(own(config, name)), ...listed(value)]);
  }
  for (const [name, value] of Object.entries(flagsIn(service.words))) {
    const below = own(config, name);
    put(config, name, Array.isArray(below) ? [...below, ...listed(value)] : value);
  }
  return config;
}

/** What tsplay works out for each node, or has a setting of its own for. */
const GIVEN = [
  ...['server', 'token', 'token-file', 'cluster-init', 'node-name', 'node-ip', 'node-label', 'node-taint'],
  ...['cluster-cidr', 'service-cidr', 'cluster-domain', 'pause-image', 'snapshotter', 'kubelet-arg'],
];
const NOT_FOR_OTHERS =
  /-(file|cafile|certfile|keyfile|ca|conf|config|endpoint|registry)$|^(config|data-dir|node-external-ip|node-external-dns)$/;

function settingsOf(config: Dict, role: string, flags: Dict, isKept: (key: string) => boolean): Dict {
  return {
    containerd_sandbox_image: config['pause-image'] ?? '',
    containerd_snapshotter: config.snapshotter ?? '',
    kubelet_extra_args: flags,
    [role]: Object.fromEntries(Object.entries(config).filter(([key]) => isKept(key))),
  };
}

function kubeletFlags(args: Value | undefined): Record<string, string> {
  const pairs = listed(args).map((arg) => /^-*([^=]+)(?:=(.*))?$/s.exec(String(arg)) ?? []);
  return Object.fromEntries(pairs.map(([, name = '', value = 'true']) => [name, value]));
}

/** tsplay writes these settings to files of its own and restarts the service, so a member is given only what it has there. */
export function k3sNeeds(
  found: Surveyed,
  node: NodeRecord,
  distribution: Distribution,
  direct: ReadonlySet<string>,
): Needs {
  const { files, service } = found;
  const { name, config_dir } = distribution;
  const config = k3sConfig(found, distribution);
  const role = node.control_plane ? 'k3s_server_config' : 'k3s_agent_config';
  const [dropInPath, registriesPath] = [`${config_dir}/config.yaml.d/50-tsplay.yaml`, `${config_dir}/registries.yaml`];
  const dropIn = mappingIn(files.get(dropInPath) ?? '', dropInPath);
  const inDropIn = (key: string): boolean => !['pause-image', 'snapshotter', 'kubelet-arg+'].includes(key);
  const held = settingsOf(dropIn, role, kubeletFlags(dropIn['kubelet-arg+']), inDropIn);
  const isOwn = (key: string): boolean =>
    NOT_FOR_OTHERS.test(key.replace('system-default-registry', '')) ||
    isSecretName(key) ||
    node.addresses.includes(String(config[key]));
  const others = Object.keys(config).filter((key) => !GIVEN.includes(key) && !(key in dropIn || `${key}+` in dropIn));
  const { flags, notes } = flagsSet(kubeletFlags(config['kubelet-arg']), node);
  const wanted = settingsOf(config, role, { ...flags, ...(held.kubelet_extra_args as Dict) }, (key) => {
    return others.includes(key) && !isOwn(key) && !['tls-san', 'disable-network-policy'].includes(key);
  });
  const text = files.get(registriesPath) ?? '';
  const registries = k3sRegistries(mappingIn(text, registriesPath, 'failsafe'), files);
  const hasOurProxy = found.host.k3s?.files.has(`${config_dir}/tsplay-proxy.env`);
  const proxy = proxySettings(service.environment, hasOurProxy ? 'tsplay' : direct);
  const unsaid = others.filter(isOwn);
  return together(
    registries,
    declarable({ ...wanted, [role]: { ...(wanted[role] as Dict), ...(held[role] as Dict) }, ...proxy }),
    {
      own: {
        ...held,
        ...(!text.startsWith(WRITTEN_BY_TSPLAY) && { registries: [] }),
        ...(!hasOurProxy && { node_http_proxy: '', node_https_proxy: '', node_no_proxy: [] }),
      },
      notes: [...notes, ...(unsaid.length > 0 ? [`a new node does not get ${name}'s ${unsaid.join(', ')}`] : [])],
    },
  );
}
