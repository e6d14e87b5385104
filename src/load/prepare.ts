import { dirname } from 'node:path';
import { Ansible } from '../ansible/ansible.js';
import { InputError } from '../document/diagnostic.js';
import type { Dict } from '../document/value.js';
import { checkGraphs, describeEarlyRead } from '../graph/check.js';
import type { AnsibleConfig, PlayDefaults } from '../inventory/ansible-cfg.js';
import { readInputs } from '../inventory/inputs.js';
import { loadPlaybook, locatePlaybook } from '../playbook/load.js';
import type { Play } from '../playbook/model.js';
import { followedRelease } from '../template/release.js';
import type { FactCache } from '../vars/fact-cache.js';
import { Resolver } from '../vars/resolver.js';
import { openFactCache } from './fact-cache.js';
import { refuseCertainFaults } from './faults.js';
import type { Loaded } from './loaded.js';
import { DEFAULT_FORKS, type LoadSettings, type RunChoices } from './options.js';
import { chosenTags, type Selection, select } from './selection.js';
import { chooseHosts, excuseAbsentInventory } from './targets.js';
import { checkVariables } from './variables.js';

export interface Prepared extends Loaded {
  readonly selection: Selection;
  readonly factCache?: FactCache;
  /** The hosts that a play has now, within --limit and --shard. */
  hostsOf(play: Play): string[];
}

/** Reads the inventory and the playbook and builds the graphs. Faults are left in `resolver.loader.problems`. */
export async function load(settings: LoadSettings, { willRun = false } = {}): Promise<Loaded> {
  const file = locatePlaybook(settings.playbook, new Ansible(process.cwd()).collections);
  const ansible = new Ansible(dirname(file));
  try {
    return await loadWith(ansible, file, settings, willRun);
  } catch (error) {
    ansible.close();
    throw error;
  }
}

async function loadWith(ansible: Ansible, file: string, settings: LoadSettings, willRun: boolean): Promise<Loaded> {
  const { prompt } = settings;
  const askSecret = prompt && ((question: string): Promise<string> => prompt(question, { secret: true }));
  const inputs = await readInputs(settings, {
    playbookDir: dirname(file),
    inventoryOptional: true,
    askSecret,
    plugins: ansible,
  });
  const { loader, config, dialect, inventory, extraVars, problems } = inputs;
  const resolver = new Resolver({
    inventory,
    readInventory: inputs.readInventory,
    loader,
    extraVars,
    magic: runVariables(file, settings, config, ansible),
  });
  const folders = { roleFolders: config?.rolesPath, moduleFolders: config?.library };
  const playbook = loader.withinLimit(() =>
    loadPlaybook(file, {
      loader,
      resolver,
      dialect,
      modules: settings.modules,
      borrowed: ansible,
      ...folders,
      playDefaults: config && playDefaults(config, settings),
    }),
  );
  loader.checkVaultPassword();
  const declared = (name: string): boolean =>
    ['localhost', ...inventory.hosts()].some((host) => resolver.scope(host).has(name));
  const loaded = { playbook, plays: checkGraphs(playbook, problems, declared), resolver, config, ansible };
  checkVariables(loaded, settings.limit, willRun);
  return loaded;
}

/** Checks all that can be known without a host, and throws one InputError with every fault. */
export async function prepare(settings: LoadSettings, { needsHosts = true, willRun = true } = {}): Promise<Prepared> {
  const loaded = await load(settings, { willRun });
  const { problems, secrets } = loaded.resolver.loader;
  for (const read of loaded.plays.flatMap((play) => play.earlyReads)) problems.add(describeEarlyRead(read));
  const selection = select(loaded.playbook, { ...settings, ...chosenTags(settings, loaded.config) }, problems);
  excuseAbsentInventory(loaded);
  const hostsOf = chooseHosts(loaded, settings, needsHosts);
  const hasHosts = (play: Play): boolean => !needsHosts || Boolean(problems.apart(() => hostsOf(play)).value?.length);
  refuseCertainFaults(loaded, selection, { hasHosts });
  if (problems.failed) loaded.ansible.close();
  if (problems.failed) throw new InputError(problems.all.map((found) => secrets.maskDiagnostic(found)));
  const factCache = willRun ? openFactCache(loaded, settings.flushCache) : undefined;
  return { ...loaded, selection, hostsOf, factCache };
}

function playDefaults({ plays }: AnsibleConfig, { connection }: LoadSettings & { connection?: string }): PlayDefaults {
  return connection ? { ...plays, options: { ...plays.options, connection: undefined } } : plays;
}

function runVariables(file: string, settings: RunChoices, config: AnsibleConfig | undefined, ansible: Ansible): Dict {
  const { tags, skipTags } = chosenTags(settings, config);
  const variables: Dict = {
    playbook_dir: dirname(file),
    ansible_check_mode: settings.check ?? false,
    ansible_diff_mode: settings.diff ?? false,
    ansible_verbosity: settings.verbosity ?? 0,
    ansible_forks: settings.forks ?? config?.forks ?? DEFAULT_FORKS,
    ansible_run_tags: tags.length > 0 ? tags : ['all'],
    ansible_skip_tags: skipTags,
    ansible_config_file: config?.file ?? null,
    ansible_version: followedRelease(),
    ...(settings.limit !== undefined && { ansible_limit: settings.limit }),
    ...(config?.ansibleManaged !== undefined && { ansible_managed: config.ansibleManaged }),
  };
  // Not listed with the others, so that Ansible is looked for only by a run that names it.
  const get = (): string => ansible.installation.python?.[0] ?? 'python3';
  return Object.defineProperty(variables, 'ansible_playbook_python', { get });
}
