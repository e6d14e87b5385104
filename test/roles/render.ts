// The bundled roles change sysctls and services, so their tasks run only in the lab. Their variables and templates
// are worked out on the controller, and can be tested here.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parse } from 'yaml';
import { Problems } from '../../src/document/diagnostic.js';
import type { Dict, Value } from '../../src/document/value.js';
import { loadInventory } from '../../src/inventory/load.js';
import { newKey, sign } from '../../src/modules/certificates/sign.js';
import { runLookup } from '../../src/template/compile.js';
import type { Layer } from '../../src/vars/layer.js';
import { Loader } from '../../src/vars/loader.js';
import { valueLayer } from '../../src/vars/resolve.js';
import { Resolver } from '../../src/vars/resolver.js';
import { Secrets } from '../../src/vars/secrets.js';

const roles = fileURLToPath(new URL('../../roles', import.meta.url));
const ROLES = [
  'cluster_settings',
  'cluster_status',
  'registries',
  'preflight',
  'artifacts',
  'configure_os',
  'containerd',
  'kubeadm_join',
  'node_ready',
  'membership',
  'kubeadm_init',
  'k3s',
  'node_remove',
  'node_upgrade',
  'artifacts_fetch',
];

const loader = new Loader({ problems: new Problems(), secrets: new Secrets() });
const layers = (folder: string): Layer[] =>
  ROLES.map((role) => join(roles, role, folder, 'main.yaml'))
    .filter((file) => existsSync(file))
    .flatMap((file) => loader.varsPath(file, file, 'handlebars'));
const [defaults, vars] = [layers('defaults'), layers('vars')];

/** What cluster_status sets on a blank worker of a running cluster. */
const STATUS: Dict = {
  playbook_dir: roles,
  cluster_exists: true,
  cluster_delegate: 'control1',
  cluster_version: '1.34.3',
  cluster_endpoint: '192.0.2.10:6443',
  cluster_ca_hash: 'sha256:00ff',
  cluster_image_repository: 'registry.k8s.io',
  cluster_cgroup_driver: 'systemd',
  cluster_clock_offset: 0,
  cluster_nodes: [],
  node_is_member: false,
  node_needs_reset: false,
  node_record: {},
  node_name: 'node1',
  node_ip: '192.0.2.11',
  node_arch: 'amd64',
  node_os_family: 'Debian',
};

export interface RoleView {
  get(name: string): Value | undefined;
  render(template: string): string;
}

/** The variables and templates of one role, as the host node1 sees them. */
export function view(role: string, given: Dict = {}, facts: Dict = {}): RoleView {
  const inventory = loadInventory({ sources: ['node1,'], loader, dialect: 'handlebars' });
  const params = [valueLayer('test', { ...STATUS, ...given })];
  const surroundings = { defaults, vars, params, locals: () => undefined, searchPath: [join(roles, role)] };
  const resolver = new Resolver({ inventory, loader });
  resolver.setFacts('node1', facts);
  const scope = resolver.scope('node1', surroundings);
  loader.problems.throwIfFailed();
  return {
    get: (name) => scope.get(name),
    render: (template) => String(runLookup('template', [template], scope, { file: 'test', line: 1, column: 1 })[0]),
  };
}

/** The variables with the fact that the role "registries" makes of them. */
export function withRegistries(given: Dict): Dict {
  return { ...given, registry_table: parse(view('registries', given).render('table.yaml.hbs')) ?? {} };
}

export function lines(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
}

export async function selfSigned(days: number): Promise<{ cert: string; key: string }> {
  const key = await newKey('ecdsa');
  const cert = await sign({ commonName: 'example', names: [], usages: [], isCa: true, days }, key);
  return { cert, key: key.export({ type: 'pkcs8', format: 'pem' }).toString() };
}
