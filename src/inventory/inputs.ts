import { inputError, Problems } from '../document/diagnostic.js';
import type { Dialect, Plugins } from '../template/template.js';
import { expandHome, readExtraVars } from '../vars/extra-vars.js';
import type { Layer } from '../vars/layer.js';
import { Loader, statPath } from '../vars/loader.js';
import { Secrets } from '../vars/secrets.js';
import { type AskSecret, readVaultKeys } from '../vars/vault-keys.js';
import { type AnsibleConfig, readAnsibleConfig } from './ansible-cfg.js';
import { loadInventory } from './load.js';
import type { InventoryPlugins } from './reader.js';
import type { HostTable } from './table.js';

export interface VaultOptions {
  readonly vaultPasswordFile?: readonly string[];
  /** Each is `ID@FILE`, `ID@prompt` or a file. */
  readonly vaultId?: readonly string[];
  readonly askVaultPass?: boolean;
}

/** What the user says about hosts and variables, under the names of the command-line options. */
export interface InputOptions extends VaultOptions {
  readonly inventory?: readonly string[];
  readonly extraVars?: readonly string[];
  readonly templating?: Dialect;
}

export interface InputSettings {
  readonly playbookDir?: string;
  /** Go on with an empty inventory if none is named or found. */
  readonly inventoryOptional?: boolean;
  readonly askSecret?: AskSecret;
  readonly plugins?: Plugins & InventoryPlugins;
}

export interface Inputs {
  /** Holds what was wrong with them. The caller adds its own and reports all together. */
  readonly problems: Problems;
  readonly loader: Loader;
  readonly config: AnsibleConfig | undefined;
  readonly dialect: Dialect;
  readonly inventory: HostTable;
  /** Reads the same sources afresh. */
  readonly readInventory: () => HostTable;
  readonly extraVars: Layer[];
}

export const USUAL_PLACES = ['inventory.yaml', 'inventory.yml', 'inventory.ini', 'inventory', 'Clusterfile'];

/** Everything that a command reads before its playbook. */
export async function readInputs(options: InputOptions, settings: InputSettings = {}): Promise<Inputs> {
  const problems = new Problems();
  const config = readAnsibleConfig(process.cwd(), problems, options.templating);
  const dialect = options.templating ?? (config?.file ? 'jinja' : 'handlebars');
  const vault = await readVaultKeys(vaultIdentities(options, config), settings.askSecret);
  const { playbookDir, plugins } = settings;
  const duplicates = dialect === 'jinja' ? config?.duplicateKeys : undefined;
  const loader = new Loader({ problems, secrets: new Secrets(), vault, plugins, duplicates });
  const sources = problems.attempt(() => findSources(options, config, settings.inventoryOptional ?? false)) ?? [];
  const readInventory = (): HostTable =>
    loadInventory({
      sources,
      playbookDir,
      loader,
      dialect,
      ignore: config?.inventoryIgnore,
      plugins,
      validGroupNames: dialect === 'jinja' && config?.validGroupNames,
    });
  const inventory = readInventory();
  const extraVars = readExtraVars(options.extraVars ?? [], loader, dialect);
  return { problems, loader, config, dialect, inventory, readInventory, extraVars };
}

/** Where the vault passwords are: on the command line first, then in the environment or ansible.cfg. */
export function vaultIdentities(options: VaultOptions, config: AnsibleConfig | undefined): string[] {
  const { TSPLAY_VAULT_PASSWORD_FILE, ANSIBLE_VAULT_PASSWORD_FILE } = process.env;
  const usual = TSPLAY_VAULT_PASSWORD_FILE || ANSIBLE_VAULT_PASSWORD_FILE || config?.vaultPasswordFile;
  return [
    ...(options.vaultId ?? []),
    ...(options.vaultPasswordFile ?? []).map((file) => `@${file}`),
    ...(options.askVaultPass ? ['prompt'] : []),
    ...(config?.vaultIdentities ?? []),
    ...(usual ? [`@${usual}`] : []),
  ];
}

function findSources(options: InputOptions, config: AnsibleConfig | undefined, optional: boolean): readonly string[] {
  if (options.inventory?.length) return options.inventory.map(expandHome);
  const named = process.env.TSPLAY_INVENTORY;
  if (named) {
    const parts = named.split(',').map(expandHome);
    return parts.every((part) => part !== '' && statPath(part)) ? parts : [named];
  }
  if (config?.inventory) return config.inventory;
  const found = USUAL_PLACES.find((place) => statPath(place));
  if (found) return [found];
  if (optional) return [];
  const fix = `Name one with -i, or write one with "tsplay init". Looked for: ${USUAL_PLACES.join(', ')}.`;
  throw inputError('there is no inventory', undefined, fix);
}
