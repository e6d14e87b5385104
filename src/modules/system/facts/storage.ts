import type { Dict } from '../../../document/value.js';
import { sh } from '../../../transport/script.js';
import { parseEntry } from '../fstab.js';
import { nonEmptyLines } from '../survey.js';
import type { Collector, Findings } from './collector.js';

const DISK_FILES = [
  'size',
  'removable',
  'queue/rotational',
  'queue/logical_block_size',
  'device/model',
  'device/vendor',
];

export const storage: Collector = {
  subsets: ['hardware', 'mounts', 'devices'],
  optional: true,
  files: [...DISK_FILES, '*/start', '*/size'].map((name) => `/sys/block/*/${name}`),
  commands: {
    mounts: sh`set --
while read -r device folder rest; do
  case $device in /* | *:/*) ;; *) continue ;; esac
  printf '%s\n' "$device $folder $rest"
  case $folder in *\\*) folder=$(printf %b "$folder") ;; esac
  set -- "$@" "$folder"
done </proc/mounts`,
    usage: sh`[ $# -eq 0 ] || $limit stat -f -c '%S %b %a %c %d %n' -- "$@"`,
    uuids: sh`[ -d /dev/disk/by-uuid ] && ls -l /dev/disk/by-uuid /dev/mapper`,
  },
  read(found) {
    const uuids = readUuids(found.output('uuids'));
    return { mounts: mounts(found, uuids), devices: devices(found, uuids) };
  },
};

/** File systems' UUIDs by the last part of their device's path. */
function readUuids(listing: string): Map<string, string> {
  const [byUuid = [], mapper = []] = listing
    .split('/dev/mapper:')
    .map((part) => [...part.matchAll(/(\S+) -> \S*\/([^/\s]+)$/gm)]);
  const uuids = new Map(byUuid.map(([, uuid = '', device = '']) => [device, uuid]));
  for (const [, name = '', device = ''] of mapper) uuids.set(name, uuids.get(device) ?? 'N/A');
  return uuids;
}

function mounts(found: Findings, uuids: ReadonlyMap<string, string>): Dict[] {
  const usage = new Map<string, Dict>();
  for (const line of nonEmptyLines(found.output('usage'))) {
    const words = line.split(' ');
    const [size = 0, blocks = 0, free = 0, inodes = 0, freeInodes = 0] = words.map(Number);
    usage.set(words.slice(5).join(' '), {
      size_total: size * blocks,
      size_available: size * free,
      block_size: size,
      block_total: blocks,
      block_available: free,
      block_used: blocks - free,
      inode_total: inodes,
      inode_available: freeInodes,
      inode_used: inodes - freeInodes,
    });
  }
  return nonEmptyLines(found.output('mounts')).map((line) => {
    const {
      src: device = '',
      path: mount = '',
      fstype = '',
      opts: options = '',
      dump,
      passno,
    } = parseEntry(line) ?? {};
    const uuid = uuids.get(device.slice(device.lastIndexOf('/') + 1)) ?? 'N/A';
    return { mount, device, fstype, options, dump: Number(dump), passno: Number(passno), ...usage.get(mount), uuid };
  });
}

function devices(found: Findings, uuids: ReadonlyMap<string, string>): Dict {
  const paths = [...found.files.keys()];
  const extent = (folder: string): Dict => {
    const sectors = Number(found.file(`${folder}/size`));
    return { sectors, size: humanSize(sectors * 512) };
  };
  const disks = paths.flatMap((path) => /^\/sys\/block\/([^/]+)\/size$/.exec(path)?.[1] ?? []);
  const describe = (disk: string): Dict => {
    const folder = `/sys/block/${disk}`;
    const sectorsize = found.file(`${folder}/queue/logical_block_size`) || '512';
    const partitions = paths
      .filter((path) => path.startsWith(`${folder}/`) && path.endsWith('/start'))
      .map((path) => {
        const name = path.split('/')[4] ?? '';
        const uuid = uuids.get(name) ?? null;
        return [
          name,
          { ...extent(`${folder}/${name}`), start: found.file(path), sectorsize: Number(sectorsize), uuid },
        ];
      });
    return {
      ...extent(folder),
      sectorsize,
      removable: found.file(`${folder}/removable`),
      rotational: found.file(`${folder}/queue/rotational`),
      model: found.file(`${folder}/device/model`) || null,
      vendor: found.file(`${folder}/device/vendor`) || null,
      partitions: Object.fromEntries(partitions),
    };
  };
  return Object.fromEntries(disks.map((disk) => [disk, describe(disk)]));
}

function humanSize(bytes: number): string {
  const power = bytes < 1 ? 0 : Math.floor(Math.log2(bytes) / 10);
  return `${(bytes / 1024 ** power).toFixed(2)} ${['Bytes', 'KB', 'MB', 'GB', 'TB', 'PB', 'EB'][power]}`;
}
