import type { Dict } from '../../../document/value.js';
import { fields, keyValues } from '../survey.js';
import type { Collector, Findings } from './collector.js';

const DMI = '/sys/devices/virtual/dmi/id';

/** Each fact with its file under DMI. */
const DMI_FACTS = [
  ...[
    ...['bios_date', 'bios_vendor', 'bios_version'],
    ...['board_asset_tag', 'board_name', 'board_serial', 'board_vendor', 'board_version'],
    ...['chassis_asset_tag', 'chassis_serial', 'chassis_vendor', 'chassis_version'],
    ...['product_name', 'product_serial', 'product_uuid', 'product_version'],
  ].map((name) => [name, name] as const),
  ['system_vendor', 'sys_vendor'] as const,
];

export const hardware: Collector = {
  subsets: ['hardware', 'processor', 'processor_cores', 'processor_count', 'loadavg'],
  optional: true,
  files: [
    ...['meminfo', 'cpuinfo', 'uptime', 'loadavg', 'self/status'].map((name) => `/proc/${name}`),
    ...DMI_FACTS.map(([, file]) => `${DMI}/${file}`),
  ],
  read(found) {
    if (!found.file('/proc/meminfo')) return {};
    const [one = 0, five = 0, fifteen = 0] = fields(found.file('/proc/loadavg')).map(Number);
    return {
      ...memory(found),
      ...processors(found),
      ...Object.fromEntries(DMI_FACTS.map(([fact, file]) => [fact, found.file(`${DMI}/${file}`) || 'NA'])),
      uptime_seconds: Number.parseInt(found.file('/proc/uptime'), 10),
      loadavg: { '1m': one, '5m': five, '15m': fifteen },
    };
  },
};

function memory(found: Findings): Dict {
  const sizes = keyValues(found.file('/proc/meminfo'), ':');
  const mb = (name: string): number => Math.floor(Number.parseInt(sizes.get(name) ?? '0', 10) / 1024);
  const [total, free, swap, swapFree] = [mb('MemTotal'), mb('MemFree'), mb('SwapTotal'), mb('SwapFree')];
  const reclaimable = free + mb('Cached') + mb('Buffers');
  return {
    memtotal_mb: total,
    memfree_mb: free,
    swaptotal_mb: swap,
    swapfree_mb: swapFree,
    memory_mb: {
      real: { total, free, used: total - free },
      nocache: { free: reclaimable, used: total - reclaimable },
      swap: { total: swap, free: swapFree, used: swap - swapFree, cached: mb('SwapCached') },
    },
  };
}

function processors(found: Findings): Dict {
  const cpus = found
    .file('/proc/cpuinfo')
    .split('\n\n')
    .map((block) => keyValues(block, ':'))
    .filter((cpu) => cpu.has('processor'));
  // Where the kernel names no sockets, as on ARM, each processor counts as one.
  const sockets = new Set(cpus.map((cpu, index) => cpu.get('physical id') ?? index)).size;
  const cores = Number(cpus[0]?.get('cpu cores') ?? 1);
  const allowed = keyValues(found.file('/proc/self/status'), ':').get('Cpus_allowed_list') ?? '';
  const usable = allowed.split(',').reduce((sum, range) => {
    const [from = 0, to = from] = range.split('-').map(Number);
    return sum + to - from + 1;
  }, 0);
  return {
    processor: cpus.flatMap((cpu) => ['processor', 'vendor_id', 'model name'].flatMap((key) => cpu.get(key) ?? [])),
    processor_count: sockets,
    processor_cores: cores,
    processor_threads_per_core: Math.max(1, Math.floor(Number(cpus[0]?.get('siblings') ?? cores) / cores)),
    processor_vcpus: cpus.length,
    processor_nproc: allowed ? Math.min(usable, cpus.length) : cpus.length,
    flags: fields(cpus[0]?.get('flags') ?? ''),
  };
}

/** What the firmware's vendor and product name say about the hypervisor. */
const HYPERVISORS: readonly (readonly [RegExp, string])[] = [
  [/OpenStack/, 'openstack'],
  [/VMware/, 'VMware'],
  [/oVirt/, 'oVirt'],
  [/KubeVirt/, 'KubeVirt'],
  [/KVM|QEMU|Bochs|AHV|Amazon EC2|DigitalOcean|Google|Scaleway|Nutanix/, 'kvm'],
  [/Xen|HVM domU/, 'xen'],
  [/innotek|VirtualBox/, 'virtualbox'],
  [/Microsoft Corporation Virtual Machine/, 'VirtualPC'],
  [/Parallels/, 'parallels'],
];

export const virtualization: Collector = {
  subsets: ['virtual', ...['type', 'role', 'tech_guest', 'tech_host'].map((name) => `virtualization_${name}`)],
  optional: true,
  files: [`${DMI}/sys_vendor`, `${DMI}/product_name`, '/run/systemd/container', '/proc/1/cgroup'],
  paths: ['/.dockerenv', '/run/.containerenv', '/dev/kvm', '/sys/module/vboxdrv'],
  read(found) {
    const container =
      found.file('/run/systemd/container') ||
      /\/(docker|lxc)[/-]/.exec(found.file('/proc/1/cgroup'))?.[1] ||
      (found.exists('/run/.containerenv') && 'podman') ||
      (found.exists('/.dockerenv') && 'docker');
    const firmware = `${found.file(`${DMI}/sys_vendor`)} ${found.file(`${DMI}/product_name`)}`;
    const hypervisor = HYPERVISORS.find(([pattern]) => pattern.test(firmware))?.[1];
    const guest = [...(container ? [container, 'container'] : []), ...(hypervisor ? [hypervisor] : [])];
    const host = [found.exists('/dev/kvm') && 'kvm', found.exists('/sys/module/vboxdrv') && 'virtualbox'].filter(
      (name) => name !== false,
    );
    return {
      virtualization_type: guest[0] ?? host[0] ?? 'NA',
      virtualization_role: guest.length > 0 ? 'guest' : host.length > 0 ? 'host' : 'NA',
      virtualization_tech_guest: guest,
      virtualization_tech_host: host,
    };
  },
};
