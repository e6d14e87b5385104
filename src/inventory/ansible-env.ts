/** Where things are, and how fast to go. Nothing here can change what a playbook does to a host. */
const FOR_EVERY_RUN: Readonly<Record<string, string>> = {
  ANSIBLE_ROLES_PATH: 'defaults.roles_path',
  ANSIBLE_LIBRARY: 'defaults.library',
  ANSIBLE_FORKS: 'defaults.forks',
  ANSIBLE_TIMEOUT: 'defaults.timeout',
  ANSIBLE_SSH_TIMEOUT: 'defaults.timeout',
  ANSIBLE_VAULT_IDENTITY_LIST: 'defaults.vault_identity_list',
};

/** A shell that is set up for Ansible must not send a Handlebars playbook to other hosts, or as another user. */
const FOR_JINJA: Readonly<Record<string, string>> = {
  ANSIBLE_INVENTORY: 'defaults.inventory',
  ANSIBLE_INVENTORY_IGNORE: 'defaults.inventory_ignore_extensions',
  ANSIBLE_INVENTORY_IGNORE_REGEX: 'defaults.inventory_ignore_patterns',
  ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS: 'defaults.force_valid_group_names',
  ANSIBLE_DUPLICATE_YAML_DICT_KEY: 'defaults.duplicate_dict_key',
  ANSIBLE_REMOTE_USER: 'defaults.remote_user',
  ANSIBLE_REMOTE_PORT: 'defaults.remote_port',
  ANSIBLE_PRIVATE_KEY_FILE: 'defaults.private_key_file',
  ANSIBLE_HOST_KEY_CHECKING: 'ssh_connection.host_key_checking',
  ANSIBLE_SSH_HOST_KEY_CHECKING: 'ssh_connection.host_key_checking',
  ANSIBLE_SSH_ARGS: 'ssh_connection.ssh_args',
  ANSIBLE_SSH_COMMON_ARGS: 'ssh_connection.ssh_common_args',
  ANSIBLE_SSH_EXTRA_ARGS: 'ssh_connection.ssh_extra_args',
  ANSIBLE_TRANSPORT: 'defaults.transport',
  ANSIBLE_BECOME: 'privilege_escalation.become',
  ANSIBLE_BECOME_USER: 'privilege_escalation.become_user',
  ANSIBLE_BECOME_METHOD: 'privilege_escalation.become_method',
  ANSIBLE_BECOME_ASK_PASS: 'privilege_escalation.become_ask_pass',
  ANSIBLE_ASK_PASS: 'defaults.ask_pass',
  ANSIBLE_GATHERING: 'defaults.gathering',
  ANSIBLE_STRATEGY: 'defaults.strategy',
  ANSIBLE_FORCE_HANDLERS: 'defaults.force_handlers',
  ANSIBLE_ANY_ERRORS_FATAL: 'defaults.any_errors_fatal',
  ANSIBLE_ERROR_ON_MISSING_HANDLER: 'defaults.error_on_missing_handler',
  ANSIBLE_PRIVATE_ROLE_VARS: 'defaults.private_role_vars',
  ANSIBLE_NO_LOG: 'defaults.no_log',
  ANSIBLE_TASK_TIMEOUT: 'defaults.task_timeout',
  ANSIBLE_DIFF_ALWAYS: 'diff.always',
  ANSIBLE_RUN_TAGS: 'tags.run',
  ANSIBLE_SKIP_TAGS: 'tags.skip',
  ANSIBLE_HASH_BEHAVIOUR: 'defaults.hash_behaviour',
  ANSIBLE_CACHE_PLUGIN: 'defaults.fact_caching',
  ANSIBLE_CACHE_PLUGIN_CONNECTION: 'defaults.fact_caching_connection',
  ANSIBLE_CACHE_PLUGIN_PREFIX: 'defaults.fact_caching_prefix',
  ANSIBLE_CACHE_PLUGIN_TIMEOUT: 'defaults.fact_caching_timeout',
  ANSIBLE_INJECT_FACT_VARS: 'defaults.inject_facts_as_vars',
};

/** The settings that the environment gives, under their keys in ansible.cfg. */
export function environmentSettings(jinja: boolean): [key: string, setting: { text: string; variable: string }][] {
  return Object.entries({ ...FOR_EVERY_RUN, ...(jinja && FOR_JINJA) }).flatMap(([variable, key]) => {
    const text = process.env[variable];
    return text ? [[key, { text, variable }]] : [];
  });
}
