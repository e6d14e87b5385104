import { type Dict, isDict } from '../../document/value.js';
import { toTomlDocument } from '../../template/filters/toml.js';
import { criKeys, formatOf, loginsIn } from '../containerd/keys.js';
import { type Key, keyText, leavesOf, tableAt, without } from '../containerd/toml.js';
import { HOST_PATHS } from '../host-paths.js';
import { type Containerd, settingsIn } from '../observe/containerd.js';
import { textAt } from '../observe/documents.js';
import { isEmpty } from '../plan/merge.js';
import { declarable, type Needs, together, unless } from './needs.js';
import { proxySettings } from './proxy.js';
import { containerdRegistries } from './registries.js';

/** A generated config spells out every default, and an empty value is always one. */
function withoutDefaults(table: Dict): Dict {
  const entries = Object.entries(table).map(
    ([key, value]) => [key, isDict(value) ? withoutDefaults(value) : value] as const,
  );
  return Object.fromEntries(entries.filter(([, value]) => !isEmpty(value)));
}

/** Top-level tables in which any value is someone's choice. The plugins' tables are too often generated to tell. */
const CHOSEN = ['metrics.address', 'debug.level', 'debug.address', 'grpc.tcp_address', 'oom_score', 'proxy_plugins'];

function unsaid({ config, routes, roots, texts }: Containerd): string[] {
  const keys = leavesOf(config ?? {}).flatMap(([key, value]) =>
    isEmpty(value) || value === 'info' ? [] : [keyText(key)],
  );
  const chosen = CHOSEN.filter((name) => keys.some((key) => key === name || key.startsWith(`${name}.`)));
  const headers = keys.some((key) => /\.registry\.headers\./.test(key)) ? ['registry.headers'] : [];
  const imports = keys.includes('imports') ? ['imports'] : [];
  const all = [...chosen, ...headers, ...imports];
  const paths = new Set([...routes.values()].map(({ path }) => path));
  const idle = [...texts.keys()].filter((path) => path.endsWith('/hosts.toml') && !paths.has(path));
  return [
    ...(all.length > 0
      ? [`containerd's ${all.join(', ')} stay, and a new node needs containerd_extra_config for them`]
      : []),
    ...idle.map(
      (path) =>
        `${path} is left out, since ${roots.length > 0 ? 'containerd reads another' : 'config_path is not set'}`,
    ),
  ];
}

/** What is in a config of tsplay's besides the keys that its template and the other settings give. */
function extraConfig(config: Dict): string {
  const { runtimes, default_runtime, cni, registry, snapshotter, sandbox_image } = criKeys(formatOf(config));
  const given: Key[] = [
    ...['version', 'root', 'state', 'imports'].map((name) => [name]),
    ...[default_runtime, snapshotter, sandbox_image, [...registry, 'config_path']],
    ...['bin_dir', 'bin_dirs', 'conf_dir'].map((name) => [...cni, name]),
    ...[['runtime_type'], ['options', 'SystemdCgroup']].map((key) => [...runtimes, 'runc', ...key]),
    ...Object.keys(tableAt(config, ...runtimes)).flatMap((name) => (name === 'runc' ? [] : [[...runtimes, name]])),
    ...[...loginsIn(config).values()].flatMap(({ key }) =>
      ['username', 'password'].map((name) => [...registry, ...key, name]),
    ),
  ];
  const rest = given.reduce((table, key) => without(table, key), config);
  return isEmpty(rest) ? '' : toTomlDocument(rest);
}

export interface Surroundings {
  /** The private keys of client certificates, by path. */
  readonly keys: ReadonlyMap<string, string>;
  /** What tsplay puts in NO_PROXY by itself. */
  readonly direct: ReadonlySet<string>;
  readonly cgroupDriver: string;
}

export function containerdNeeds(found: Containerd, { keys, direct, cgroupDriver }: Surroundings): Needs {
  // tsplay writes its own config whole, so every key of that must be declared again, and none of an import's.
  const ours = found.files.get(found.configPath)?.ours ? found.importable.get(found.configPath) : undefined;
  const config = ours ?? found.config ?? {};
  const where = criKeys(formatOf(config));
  const { runc: _, ...others } = tableAt(config, ...where.runtimes);
  const runtimes = ours ? others : withoutDefaults(others);
  const settings = ours ? settingsIn(ours) : found.settings;
  const programs = Object.keys(runtimes).map(
    (name) => `the runtime ${name} is declared, but tsplay does not install its programs on a new node`,
  );
  return together(
    declarable({
      containerd_sandbox_image: settings.sandbox_image ?? '',
      containerd_root: unless('/var/lib/containerd', settings.root),
      containerd_state: unless('/run/containerd', settings.state),
      containerd_snapshotter: unless('overlayfs', settings.snapshotter),
      containerd_cgroup_driver: unless(cgroupDriver, settings.cgroup_driver),
      containerd_cni_bin_dir: unless('/opt/cni/bin', settings.cni_bin_dir),
      containerd_cni_conf_dir: unless('/etc/cni/net.d', settings.cni_conf_dir),
      container_runtimes: runtimes,
      containerd_default_runtime: unless('runc', textAt(config, ...where.default_runtime)),
      containerd_extra_config: ours ? extraConfig(ours) : '',
      ...proxySettings(found.environment, found.texts.has(HOST_PATHS.containerd_proxy) ? 'tsplay' : direct),
    }),
    containerdRegistries(found, keys),
    { notes: [...programs, ...(ours ? [] : unsaid(found))] },
  );
}
