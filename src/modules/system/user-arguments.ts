import type { Arguments } from '../arguments.js';

export const userArguments = {
  name: { type: 'str', required: true, aliases: ['user'], description: 'The user.' },
  state: { type: 'str', default: 'present', choices: ['present', 'absent'], description: 'Whether it exists.' },
  uid: { type: 'int', description: 'Its number.' },
  non_unique: { type: 'bool', default: false, description: 'Allow a `uid` that another user has.' },
  group: { type: 'str', description: 'Its primary group, by name or number.' },
  groups: { type: 'strings', description: 'Its other groups. It leaves those not listed, unless `append` is set.' },
  append: { type: 'bool', default: false, description: 'Only add to its groups.' },
  comment: { type: 'str', description: 'Its description, usually a full name.' },
  shell: { type: 'str', description: 'Its login shell.' },
  home: { type: 'str', description: 'Its home folder.' },
  create_home: {
    type: 'bool',
    default: true,
    aliases: ['createhome'],
    description: 'Make the home folder if it is missing.',
  },
  move_home: { type: 'bool', default: false, description: 'Move the old home folder when `home` changes.' },
  skeleton: { type: 'str', description: 'The folder that a new home is copied from.' },
  umask: { type: 'str', description: 'The umask for a new home folder.' },
  system: { type: 'bool', default: false, description: 'Give a new user a number from the system range.' },
  uid_min: { type: 'int', description: 'The lowest number for a new user.' },
  uid_max: { type: 'int', description: 'The highest number for a new user.' },
  seuser: { type: 'str', description: 'The SELinux user for a new user.' },
  password: { type: 'str', secret: true, description: 'The hash of its password, as in /etc/shadow.' },
  update_password: {
    type: 'str',
    default: 'always',
    choices: ['always', 'on_create'],
    description: 'Whether an existing user gets `password` too.',
  },
  password_lock: { type: 'bool', description: 'Whether logging in by password is barred.' },
  password_expire_min: { type: 'int', description: 'The fewest days between changes of password.' },
  password_expire_max: { type: 'int', description: 'The most days between changes of password.' },
  password_expire_warn: { type: 'int', description: 'Days of warning before the password expires.' },
  password_expire_account_disable: { type: 'int', description: 'Days from an expired password to a disabled account.' },
  expires: {
    type: 'float',
    description: 'When the account expires, in seconds since 1970. A negative number means never.',
  },
  remove: { type: 'bool', default: false, description: 'With `absent`, delete its home folder and mail too.' },
  force: {
    type: 'bool',
    default: false,
    description: 'With `absent`, remove it even if it is logged in. With `generate_ssh_key`, replace an existing key.',
  },
  generate_ssh_key: {
    type: 'bool',
    default: false,
    description: 'Make it an SSH key, without a passphrase, if it has none.',
  },
  ssh_key_type: { type: 'str', default: 'rsa', description: 'The type of that key.' },
  ssh_key_bits: { type: 'int', description: 'The size of that key.' },
  ssh_key_file: {
    type: 'str',
    description: 'Its path, which may be relative to the home folder. `.ssh/id_TYPE` if left out.',
  },
  ssh_key_comment: { type: 'str', description: 'Its comment.' },
} as const;

export type User = Arguments<typeof userArguments>;
