import { inputError } from '../document/diagnostic.js';
import type { Value } from '../document/value.js';
import type { AnsibleConfig } from '../inventory/ansible-cfg.js';
import type { Expected } from '../playbook/fields.js';
import type { Settings } from '../playbook/model.js';
import { OPTIONS } from '../playbook/settings.js';
import { connect } from '../transport/connect.js';
import type { Become, Connection, Target } from '../transport/connection.js';
import { timerMs } from '../transport/deferred.js';
import { newTag } from '../transport/protocol.js';
import type { HostScope } from '../vars/resolver.js';
import type { Secrets } from '../vars/secrets.js';
import { flagOption, keywordValue, textOption } from './keywords.js';
import type { RunSettings } from './options.js';

/** A connection, and who to be on it. */
export interface Access {
  readonly connection: Connection;
  readonly target: Target;
  readonly become?: Become;
  /** Where its scripts start, if not where the connection does. */
  readonly cwd?: string;
}

const TEXT: Expected = { type: 'str' };

/** Turns variables, keywords and flags into connections, in that order of precedence, and keeps them open. */
export class Connections {
  private readonly open = new Map<string, Map<string, Connection>>();

  private readonly tags = new Map<string, string>();

  constructor(
    private readonly flags: RunSettings,
    private readonly config: AnsibleConfig | undefined,
    private readonly secrets: Secrets,
    private readonly warn: (message: string) => void,
  ) {}

  /** `scope` holds the variables of the host to reach, and `own` those of the host whose task it is. */
  access(scope: HostScope, settings: Settings, own: HostScope = scope): Access {
    const { host } = scope;
    const target = this.target(scope, settings, own);
    const byTarget = this.open.get(host) ?? new Map<string, Connection>();
    this.open.set(host, byTarget);
    const key = JSON.stringify(target);
    let connection = byTarget.get(key);
    if (!connection) {
      const tag = this.tags.get(host) ?? newTag();
      this.tags.set(host, tag);
      connection = (this.flags.connect ?? connect)(target, { prompt: this.flags.prompt, warn: this.warn, tag });
      byTarget.set(key, connection);
    }
    const besidePlaybook = target.kind === 'local' && settings.dialect === 'jinja';
    const cwd = besidePlaybook ? settings.searchPath.at(-1) : undefined;
    return { connection, target, become: this.become(scope, settings, own), cwd };
  }

  of(host: string): Connection[] {
    return [...(this.open.get(host)?.values() ?? [])];
  }

  async close(): Promise<void> {
    await Promise.allSettled(
      [...this.open.keys()].flatMap((host) => this.of(host).map((connection) => connection.close())),
    );
  }

  private target(scope: HostScope, settings: Settings, own: HostScope): Target {
    const { flags, config } = this;
    const kind =
      variable(scope, ['ansible_connection'], OPTIONS.connection) ??
      textOption(settings, 'connection', own) ??
      flags.connection;
    if (String(kind).endsWith('local')) return { kind: 'local', address: 'localhost' };
    const text = (...names: string[]): string | undefined => variable(scope, names, TEXT)?.toString();
    const number = (...names: string[]): number | undefined =>
      variable(scope, names, { type: 'int' }) as number | undefined;
    const checking =
      variable(scope, ['ansible_host_key_checking', 'ansible_ssh_host_key_checking'], { type: 'bool' }) ??
      config?.hostKeyChecking;
    const sshArgs = [
      text('ansible_ssh_common_args') ?? flags.sshArgs,
      text('ansible_ssh_extra_args'),
      text('ansible_ssh_args') ?? config?.sshArgs,
      checking === false && '-o StrictHostKeyChecking=no',
    ];
    const port = number('ansible_port', 'ansible_ssh_port') ?? textOption(settings, 'port', own) ?? config?.remotePort;
    const timeout = number('ansible_ssh_timeout', 'ansible_timeout') ?? flags.connectTimeout ?? config?.timeout;
    return {
      kind: 'ssh',
      client: kind === 'openssh' || kind === 'ssh2' ? kind : undefined,
      address: text('ansible_host', 'ansible_ssh_host') ?? scope.host,
      port: port === undefined ? undefined : Number(port),
      user:
        text('ansible_user', 'ansible_ssh_user') ??
        textOption(settings, 'remote_user', own) ??
        flags.user ??
        config?.remoteUser,
      password: this.secret(text('ansible_password', 'ansible_ssh_pass', 'ansible_ssh_password') ?? flags.password),
      privateKeyFile:
        text('ansible_ssh_private_key_file', 'ansible_private_key_file') ?? flags.privateKey ?? config?.privateKeyFile,
      sshArgs: sshArgs.filter(Boolean).join(' ') || undefined,
      connectTimeoutMs: timeout === undefined ? undefined : timerMs(timeout),
    };
  }

  private become(scope: HostScope, settings: Settings, own: HostScope): Become | undefined {
    const { flags, config } = this;
    const wanted =
      variable(scope, ['ansible_become'], { type: 'bool' }) ??
      flagOption(settings, 'become', own) ??
      flags.become ??
      config?.become;
    if (!wanted) return undefined;
    if (variable(scope, ['ansible_become_method'], OPTIONS.become_method) === undefined)
      textOption(settings, 'become_method', own);
    for (const name of ['ansible_become_flags', 'ansible_become_exe']) {
      if (scope.has(name))
        throw inputError(
          `tsplay does not support "${name}"`,
          scope.definitions(name)[0]?.at,
          'It runs the sudo on the PATH, with its own flags.',
        );
    }
    const user =
      variable(scope, ['ansible_become_user'], TEXT) ??
      textOption(settings, 'become_user', own) ??
      flags.becomeUser ??
      config?.becomeUser;
    const password = variable(scope, ['ansible_become_password', 'ansible_become_pass', 'ansible_sudo_pass'], TEXT);
    return { user: String(user ?? 'root'), password: this.secret(password?.toString() ?? flags.becomePassword) };
  }

  private secret(text: string | undefined): string | undefined {
    if (text !== undefined) this.secrets.add(text);
    return text;
  }
}

/** The first of these variables that has a value. */
function variable(scope: HostScope, names: readonly string[], expected: Expected): Value | undefined {
  for (const name of names) {
    const raw = scope.get(name);
    if (raw === undefined || raw === null) continue;
    if (expected === TEXT && typeof raw === 'string') return raw;
    const definition = {
      raw,
      get at() {
        return scope.definitions(name)[0]?.at;
      },
    };
    return keywordValue(name, definition, expected, scope);
  }
  return undefined;
}
