import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { inputError, type Position, type Problems } from '../document/diagnostic.js';
import { readText } from '../document/read.js';
import { asBoolean } from '../document/value.js';
import type { Duplicates } from '../document/yaml.js';
import type { Dialect } from '../template/template.js';
import { expandHome } from '../vars/extra-vars.js';
import type { FactCacheSettings } from '../vars/fact-cache.js';
import { statPath } from '../vars/loader.js';
import { environmentSettings } from './ansible-env.js';

/** The settings of an ansible.cfg and of the `ANSIBLE_*` variables that tsplay acts on. Paths are absolute. */
export interface AnsibleConfig {
  readonly file?: string;
  readonly inventory?: readonly string[];
  readonly inventoryIgnore?: readonly RegExp[];
  readonly validGroupNames?: boolean;
  readonly duplicateKeys?: Duplicates;
  readonly rolesPath?: readonly string[];
  readonly collectionsPath?: readonly string[];
  readonly library?: readonly string[];
  readonly forks?: number;
  readonly remoteUser?: string;
  readonly remotePort?: number;
  readonly privateKeyFile?: string;
  readonly timeout?: number;
  readonly hostKeyChecking?: boolean;
  /** `ssh_args`, `ssh_common_args` and `ssh_extra_args` together. */
  readonly sshArgs?: string;
  readonly become?: boolean;
  readonly becomeUser?: string;
  readonly vaultPasswordFile?: string;
  readonly vaultIdentities?: readonly string[];
  readonly gathering?: 'implicit' | 'explicit' | 'smart';
  readonly factCache?: FactCacheSettings;
  readonly forceHandlers?: boolean;
  readonly anyErrorsFatal?: boolean;
  readonly ansibleManaged?: string;
  readonly tags?: readonly string[];
  readonly skipTags?: readonly string[];
  readonly plays: PlayDefaults;
}

/** What holds for a play in Jinja that does not say otherwise. */
export interface PlayDefaults {
  readonly strategy?: 'linear' | 'free';
  readonly privateRoleVars?: boolean;
  readonly errorOnMissingHandler?: boolean;
  readonly options: {
    readonly connection?: string;
    readonly diff?: true;
    readonly no_log?: true;
    readonly timeout?: number;
  };
}

interface Setting {
  readonly text: string;
  readonly at?: Position;
  /** The environment variable that gives it, if no file does. */
  readonly variable?: string;
}

const A_DAY = 86_400;

/** Settings of Ansible's own machinery and display, which cannot change what happens on a host. */
const MOOT =
  /^(?:colors|diff|galaxy|persistent_connection|callback_\w+)\.|\.(?:pipelining|control_path\w*|\w*scp_\w+|sftp_\w+|\w*transfer_method|interpreter_python\w*|\w*callback\w*|\w+_warnings|display_\w+|nocows|cow\w+|nocolor|force_color|retry_files_\w+|local_tmp|remote_tmp|\w*poll_interval|show_\w+|enable_plugins|(?:action|filter|test|lookup|inventory)_plugins|module_utils|allow_world_readable_tmpfiles)$/;

/** Values that ask for what tsplay does anyway. */
const AS_TSPLAY_DOES: Readonly<Record<string, string | boolean>> = {
  'defaults.hash_behaviour': 'replace',
  'defaults.fact_caching': 'memory',
  'defaults.jinja2_native': true,
  'defaults.error_on_undefined_vars': true,
  'defaults.inject_facts_as_vars': true,
  'defaults.ask_pass': false,
  'privilege_escalation.become_method': 'sudo',
  'privilege_escalation.become_ask_pass': false,
};

/**
 * Reads the first of ANSIBLE_CONFIG, ./ansible.cfg, ~/.ansible.cfg and /etc/ansible/ansible.cfg, and lays the
 * environment over it. `templating` is the dialect that the user asked for.
 */
export function readAnsibleConfig(cwd: string, problems: Problems, templating?: Dialect): AnsibleConfig | undefined {
  return problems.attempt(() => {
    const file = findConfig(cwd, problems);
    const fromEnvironment = environmentSettings(templating ? templating === 'jinja' : file !== undefined);
    if (file === undefined && fromEnvironment.length === 0) return undefined;
    const fromFile = file === undefined ? [] : parseSettings(file, problems);
    return interpret(file, new Map<string, Setting>([...fromFile, ...fromEnvironment]), problems);
  });
}

function findConfig(cwd: string, problems: Problems): string | undefined {
  const named = process.env.ANSIBLE_CONFIG;
  if (named) {
    const path = resolve(cwd, expandHome(named));
    return statPath(path)?.isDirectory() ? join(path, 'ansible.cfg') : path;
  }
  const here = resolve(cwd, 'ansible.cfg');
  if (statPath(here)) {
    // It can name programs to run, so one that anybody could have put there is not trusted.
    if (((statPath(cwd)?.mode ?? 0) & 0o002) === 0) return here;
    problems.warn(
      `${here} is not read, because anyone can write to its folder`,
      undefined,
      'Name it in ANSIBLE_CONFIG to use it.',
    );
  }
  return [join(homedir(), '.ansible.cfg'), '/etc/ansible/ansible.cfg'].find((file) => {
    try {
      return statPath(file)?.isFile();
    } catch {
      // A home folder that this user cannot enter, as under sudo -u, holds no settings of theirs.
      return false;
    }
  });
}

function parseSettings(file: string, problems: Problems): Map<string, Setting> {
  const settings = new Map<string, Setting>();
  let section: string | undefined;
  let last: string | undefined;
  for (const [index, written] of readText(file).split('\n').entries()) {
    const line = written.replace(/^\s*[#;].*|\s;.*/, '').trim();
    if (line === '') continue;
    const column = written.indexOf(line) + 1;
    const at = { file, line: index + 1, column, length: line.length };
    const previous = last === undefined ? undefined : settings.get(last);
    const heading = /^\[([^\]]+)\]/.exec(line)?.[1];
    const [, key, text = ''] = /^([^=:]*[^=:\s])\s*[=:]\s*(.*)$/.exec(line) ?? [];
    if (last && previous && column > (previous.at?.column ?? 0))
      settings.set(last, { ...previous, text: `${previous.text}\n${line}` });
    else if (heading) [section, last] = [heading.trim(), undefined];
    else if (!key) problems.error('expected "name = value" or a [section]', at);
    else if (!section) problems.error('this setting is in no section', at, 'Put [defaults] above it.');
    else {
      last = `${section}.${key.toLowerCase()}`;
      if (settings.has(last)) problems.error(`duplicate key "${key}"`, at);
      settings.set(last, { text, at });
    }
  }
  return settings;
}

function interpret(file: string | undefined, settings: Map<string, Setting>, problems: Problems): AnsibleConfig {
  /** Converts a setting and crosses it off, so that those left over can be reported. */
  const take = <T>(
    key: string,
    wanted: string,
    convert: (text: string, folder: string) => T | undefined,
  ): T | undefined => {
    const setting = settings.get(key);
    settings.delete(key);
    // Free text may hold a "#". After a number, a switch or a path, it can only be a comment.
    const uncommented = wanted === 'text' ? setting?.text : setting?.text.replace(/\s#.*/g, '');
    const text = uncommented?.trim().replace(/^(["'])([^"']*)\1$/, '$2');
    if (!setting || !text) return undefined;
    const value = problems.attempt(() => convert(text, setting.at ? dirname(setting.at.file) : '.'));
    if (value === undefined) problems.error(`${nameOf(key, setting)} must be ${wanted}`, setting.at);
    return value;
  };
  const expand = (path: string): string =>
    expandHome(
      path.replace(/\$(?:(\w+)|\{(\w+)\})/g, (all, a?: string, b?: string) => process.env[a ?? b ?? ''] ?? all),
    );
  const absolute = (path: string, folder: string): string => resolve(folder, expand(path));
  const split = (text: string, by: string): string[] => text.split(by).flatMap((part) => part.trim() || []);
  const text = (key: string): string | undefined => take(key, 'text', String);
  const flag = (key: string): boolean | undefined => take(key, 'true or false', asBoolean);
  const count = (key: string): number | undefined =>
    take(key, 'a whole number above 0', (value) => (/^[1-9]\d*$/.test(value) ? Number(value) : undefined));
  const paths = (key: string, by: string): string[] | undefined =>
    take(key, 'paths', (value, folder) => split(value, by).map((path) => absolute(path, folder)));
  const list = (key: string): string[] | undefined => take(key, 'a list', (value) => split(value, ','));
  /** One that tsplay lacks stays, to be reported as not acted on. */
  const choice = <const T extends string>(key: string, choices: readonly T[]): T | undefined => {
    const found = choices.find((each) => each === settings.get(key)?.text.replace('ansible.builtin.', ''));
    if (found) settings.delete(key);
    return found;
  };
  const patterns = (key: string, source: (item: string) => string): RegExp[] =>
    take(key, 'a list of patterns', (value) => split(value, ',').map((item) => regularExpression(source(item)))) ?? [];
  const ending = (item: string): string => `${item.replace(/\W/g, '\\$&')}$`;
  const sshArgs = ['ssh_args', 'ssh_common_args', 'ssh_extra_args'].flatMap(
    (key) => text(`ssh_connection.${key}`) ?? [],
  );
  const whole = (key: string): number | undefined =>
    take(key, 'a whole number', (value) => (/^\d+$/.test(value) ? Number(value) : undefined));
  const factCache = (): FactCacheSettings | undefined => {
    const isAsked =
      settings.get('defaults.fact_caching_connection')?.text && choice('defaults.fact_caching', ['jsonfile']);
    const folder = isAsked && take('defaults.fact_caching_connection', 'a path', (path) => absolute(path, '.'));
    if (!folder) return undefined;
    const prefix = text('defaults.fact_caching_prefix') ?? '';
    return { folder, prefix, seconds: whole('defaults.fact_caching_timeout') ?? A_DAY };
  };
  const sshHostKeyChecking = flag('ssh_connection.host_key_checking');
  const hostKeyChecking = flag('defaults.host_key_checking');
  const groupNames = text('defaults.force_valid_group_names');
  const config: AnsibleConfig = {
    file,
    inventory: paths('defaults.inventory', ','),
    inventoryIgnore: [
      ...patterns('defaults.inventory_ignore_extensions', ending),
      ...patterns('inventory.ignore_extensions', ending),
      ...patterns('defaults.inventory_ignore_patterns', String),
      ...patterns('inventory.ignore_patterns', String),
    ],
    validGroupNames: groupNames === 'always' || groupNames === 'silently',
    duplicateKeys: choice('defaults.duplicate_dict_key', ['error', 'warn', 'ignore']),
    rolesPath: paths('defaults.roles_path', ':'),
    collectionsPath: paths('defaults.collections_path', ':') ?? paths('defaults.collections_paths', ':'),
    library: paths('defaults.library', ':'),
    forks: count('defaults.forks'),
    remoteUser: text('defaults.remote_user'),
    remotePort: count('defaults.remote_port'),
    privateKeyFile: take('defaults.private_key_file', 'a path', absolute),
    timeout: count('defaults.timeout'),
    hostKeyChecking: sshHostKeyChecking ?? hostKeyChecking,
    sshArgs: sshArgs.join(' ') || undefined,
    become: flag('privilege_escalation.become'),
    becomeUser: text('privilege_escalation.become_user'),
    vaultPasswordFile: take('defaults.vault_password_file', 'a path', absolute),
    vaultIdentities: list('defaults.vault_identity_list'),
    gathering: take('defaults.gathering', 'implicit, explicit or smart', (value) =>
      (['implicit', 'explicit', 'smart'] as const).find((choice) => choice === value),
    ),
    factCache: factCache(),
    forceHandlers: flag('defaults.force_handlers'),
    anyErrorsFatal: flag('defaults.any_errors_fatal'),
    ansibleManaged: text('defaults.ansible_managed'),
    tags: list('tags.run'),
    skipTags: list('tags.skip'),
    plays: {
      strategy: choice('defaults.strategy', ['linear', 'free']),
      privateRoleVars: flag('defaults.private_role_vars'),
      errorOnMissingHandler: flag('defaults.error_on_missing_handler'),
      options: {
        connection: choice('defaults.transport', ['ssh', 'smart', 'local']),
        diff: flag('diff.always') || undefined,
        no_log: flag('defaults.no_log') || undefined,
        timeout: whole('defaults.task_timeout'),
      },
    },
  };
  reportLeftOver(settings, problems);
  return config;
}

function nameOf(key: string, { variable }: Setting): string {
  return variable ?? key.slice(key.indexOf('.') + 1);
}

function regularExpression(source: string): RegExp {
  try {
    return new RegExp(source);
  } catch {
    throw inputError(`"${source}" is not a valid regular expression`);
  }
}

function reportLeftOver(settings: ReadonlyMap<string, Setting>, problems: Problems): void {
  const left = [...settings].filter(
    ([key, { text }]) => text !== '' && !MOOT.test(key) && AS_TSPLAY_DOES[key] !== (asBoolean(text) ?? text),
  );
  for (const [key, { at, variable }] of left) {
    const cause = variable ? `${variable} is set, but ` : '';
    // These two would have hosts configured with other values, or as another user, than the files declare.
    if (key === 'defaults.hash_behaviour') {
      problems.error(
        `${cause}tsplay never merges mappings across variables files`,
        at,
        'Merge them with the combine filter.',
      );
    } else if (key === 'privilege_escalation.become_method')
      problems.error(`${cause}tsplay becomes another user with sudo only`, at);
  }
  const names = left.map(([key, setting]) => nameOf(key, setting));
  if (left[0]) problems.warn(`tsplay does not act on ${names.join(', ')}`, left[0][1].at);
}
