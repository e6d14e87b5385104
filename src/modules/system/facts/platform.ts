import { type Dict, own, put } from '../../../document/value.js';
import { sh } from '../../../transport/script.js';
import { fields, keyValues, nonEmptyLines } from '../survey.js';
import type { Collector } from './collector.js';

export const platform: Collector = {
  subsets: ['platform', 'system', 'kernel', 'kernel_version', 'machine', 'architecture', 'machine_id'],
  files: ['/var/lib/dbus/machine-id', '/etc/machine-id'],
  commands: {
    uname: sh`uname -snrvm`,
    bits: sh`getconf LONG_BIT`,
    // The full name is that of the address which the short name resolves to.
    names: sh`read -r name </proc/sys/kernel/hostname && set -- $($limit getent hosts "$name") && [ $# -gt 0 ] &&
      $limit getent hosts "$1"`,
  },
  read(found) {
    const uname = /^(\S+) (\S+) (\S+) (.*) (\S+)$/m.exec(found.output('uname'));
    const [, system = '', nodename = '', kernel = '', version = '', machine = ''] = uname ?? [];
    const names = fields(found.output('names').split('\n')[0] ?? '').slice(1);
    const fqdn = names.find((name) => name.includes('.')) ?? names[0] ?? nodename;
    const bits = found.output('bits').trim() || (/64|s390x/.test(machine) ? '64' : '32');
    const architecture = /^i[3-6]86$/.test(machine) ? 'i386' : machine;
    const machineId = found.file('/var/lib/dbus/machine-id') || found.file('/etc/machine-id');
    return {
      system,
      kernel,
      kernel_version: version,
      machine,
      architecture,
      userspace_bits: bits,
      ...(/^(x86_64|i386)$/.test(architecture) && { userspace_architecture: bits === '64' ? 'x86_64' : 'i386' }),
      nodename,
      hostname: nodename.split('.')[0] ?? '',
      fqdn,
      domain: fqdn.split('.').slice(1).join('.'),
      ...(machineId && { machine_id: machineId }),
    };
  },
};

export const user: Collector = {
  subsets: [
    'user',
    ...['id', 'uid', 'gid', 'gecos', 'dir', 'shell'].map((name) => `user_${name}`),
    ...['real_user_id', 'effective_user_id', 'real_group_id', 'effective_group_ids'],
  ],
  commands: {
    id: sh`ids=$(id); echo "$ids"`,
    account: sh`name=\${ids#*\(}; name=\${name%%\)*}; $limit getent passwd "$name" || grep "^$name:" /etc/passwd`,
  },
  read(found) {
    const id = (key: string): string | undefined => new RegExp(`\\b${key}=(\\d+)`).exec(found.output('id'))?.[1];
    const [uid, gid] = [Number(id('uid')), Number(id('gid'))];
    const [name, , , group, gecos = '', home = '', shell = ''] = found.output('account').trim().split(':');
    return {
      user_id: name || (/^uid=\d+\((.*?)\)/.exec(found.output('id'))?.[1] ?? String(uid)),
      user_uid: uid,
      user_gid: Number(group ?? gid),
      user_gecos: gecos,
      user_dir: home,
      user_shell: shell,
      real_user_id: uid,
      real_group_id: gid,
      effective_user_id: Number(id('euid') ?? uid),
      effective_group_id: Number(id('egid') ?? gid),
    };
  },
};

export const dateTime: Collector = {
  subsets: ['date_time'],
  commands: { date: sh`date '+%Y %m %d %H %M %S %s %A %w %W %z %Z %N'` },
  read(found) {
    const [year = '', month = '', day = '', hour = '', minute = '', second = '', ...rest] = fields(
      found.output('date'),
    );
    const [epoch = '0', weekday = '', weekdayNumber = '', week = '', offset = '', zone = '', nano = ''] = rest;
    const micro = /^\d{9}$/.test(nano) ? nano.slice(0, 6) : '000000';
    const utc = new Date(Number(epoch) * 1000).toISOString().slice(0, 19);
    const basic = `${year}${month}${day}T${hour}${minute}${second}`;
    return {
      date_time: {
        year,
        month,
        day,
        hour,
        minute,
        second,
        epoch,
        epoch_int: epoch,
        date: `${year}-${month}-${day}`,
        time: `${hour}:${minute}:${second}`,
        weekday,
        weekday_number: weekdayNumber,
        weeknumber: week,
        iso8601: `${utc}Z`,
        iso8601_micro: `${utc}.${micro}Z`,
        iso8601_basic: basic + micro,
        iso8601_basic_short: basic,
        tz: zone,
        tz_offset: offset,
      },
    };
  },
};

export const environment: Collector = {
  subsets: ['env'],
  read: (found) => ({ env: parseEnvironment(found.output('env')) }),
};

function parseEnvironment(text: string): Dict {
  const entries = text.split(text.includes('\0') ? '\0' : /\n(?=\w+=|$)/).filter((entry) => entry.includes('='));
  return Object.fromEntries(entries.map((entry) => entry.split(/=(.*)/s, 2)));
}

export const kernelCommandLine: Collector = {
  subsets: ['cmdline'],
  files: ['/proc/cmdline'],
  read(found) {
    const last: Dict = {};
    const all: Dict = {};
    for (const word of found.file('/proc/cmdline').match(/(?:"[^"]*"|\S)+/g) ?? []) {
      const [key = '', value = true] = word.split(/=(.*)/s, 2);
      const earlier = own(all, key);
      put(last, key, value);
      put(all, key, earlier === undefined || value === true ? value : [earlier, value].flat());
    }
    return { cmdline: last, proc_cmdline: all };
  },
};

export const dns: Collector = {
  subsets: ['dns'],
  files: ['/etc/resolv.conf'],
  read(found) {
    const facts: Dict = {};
    const nameservers: string[] = [];
    for (const [key, ...values] of nonEmptyLines(found.file('/etc/resolv.conf')).map(fields)) {
      if (key === 'nameserver') nameservers.push(...values);
      else if (key === 'domain' && values[0]) facts.domain = values[0];
      else if (key === 'search' || key === 'sortlist') facts[key] = values;
      else if (key === 'options') {
        facts.options = Object.fromEntries(values.map((option) => [...option.split(':', 2), true].slice(0, 2)));
      }
    }
    return { dns: { ...facts, ...(nameservers.length > 0 && { nameservers }) } };
  },
};

export const security: Collector = {
  subsets: ['selinux', 'apparmor', 'fips'],
  files: [
    '/sys/fs/selinux/enforce',
    '/sys/fs/selinux/policyvers',
    '/etc/selinux/config',
    '/proc/sys/crypto/fips_enabled',
  ],
  paths: ['/sys/kernel/security/apparmor'],
  read(found) {
    const enforce = found.file('/sys/fs/selinux/enforce');
    const config = keyValues(found.file('/etc/selinux/config'), '=');
    const enabled = {
      status: 'enabled',
      mode: enforce === '1' ? 'enforcing' : 'permissive',
      config_mode: config.get('SELINUX') ?? 'unknown',
      type: config.get('SELINUXTYPE') ?? 'unknown',
      policyvers: Number(found.file('/sys/fs/selinux/policyvers')),
    };
    return {
      selinux: enforce === '' ? { status: 'disabled' } : enabled,
      apparmor: { status: found.exists('/sys/kernel/security/apparmor') ? 'enabled' : 'disabled' },
      fips: found.file('/proc/sys/crypto/fips_enabled') === '1',
    };
  },
};

export const hostKeys: Collector = {
  subsets: ['ssh_pub_keys', 'ssh_host_pub_keys'],
  files: ['/etc/ssh/ssh_host_*_key.pub'],
  read(found) {
    const facts: Dict = {};
    for (const kind of ['dsa', 'rsa', 'ecdsa', 'ed25519']) {
      const [type, key] = fields(found.file(`/etc/ssh/ssh_host_${kind}_key.pub`));
      if (!type || !key) continue;
      facts[`ssh_host_key_${kind}_public`] = key;
      facts[`ssh_host_key_${kind}_public_keytype`] = type;
    }
    return facts;
  },
};
