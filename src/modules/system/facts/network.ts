import type { Dict } from '../../../document/value.js';
import { sh } from '../../../transport/script.js';
import { fields, nonEmptyLines } from '../survey.js';
import type { Collector, Findings } from './collector.js';

const NET = '/sys/class/net';
const LINK_TYPES = new Map(
  Object.entries({ 1: 'ether', 32: 'infiniband', 512: 'ppp', 772: 'loopback', 65534: 'tunnel' }),
);

interface Address {
  readonly device: string;
  /** The device's name, or an alias such as eth0:1. */
  readonly label: string;
  readonly family: string;
  readonly facts: Dict & { readonly address: string };
}

export const network: Collector = {
  subsets: ['network', 'interfaces', 'default_ipv4', 'default_ipv6', 'all_ipv4_addresses', 'all_ipv6_addresses'],
  optional: true,
  files: ['address', 'mtu', 'operstate', 'type', 'flags', 'speed', 'uevent'].map((name) => `${NET}/*/${name}`),
  commands: {
    addresses: sh`ip -o addr show`,
    // These only ask the routing table how it would reach the internet. Nothing is sent.
    route4: sh`ip -4 route get 8.8.8.8`,
    route6: sh`ip -6 route get 2001:4860:4860::8888`,
  },
  read(found) {
    const addresses = nonEmptyLines(found.output('addresses')).flatMap(parseAddress);
    const names = [...found.files.keys()].flatMap((path) => /^\/sys\/class\/net\/(.+)\/mtu$/.exec(path)?.[1] ?? []);
    if (names.length > 0 && addresses.length === 0)
      found.warn('the host has no "ip" program, so its facts hold no addresses');
    const links = new Map(names.map((name) => [name, describeLink(name, addresses, found)]));
    const aliases = addresses.filter(({ label, device }) => label !== device);
    const all = (family: string): string[] =>
      addresses
        .filter((entry) => entry.family === family && !/^(127\.|::1$)/.test(entry.facts.address))
        .map((entry) => entry.facts.address);
    const factName = (name: string): string => name.replace(/[-:]/g, '_');
    return {
      ...Object.fromEntries([...links].map(([name, link]) => [factName(name), link])),
      ...Object.fromEntries(aliases.map(({ label, facts }) => [factName(label), { ipv4: facts }])),
      interfaces: [...names, ...aliases.map(({ label }) => label.replace(':', '_'))],
      all_ipv4_addresses: all('inet'),
      all_ipv6_addresses: all('inet6'),
      default_ipv4: defaultRoute(found.output('route4'), addresses, links),
      default_ipv6: defaultRoute(found.output('route6'), addresses, links),
    };
  },
};

function wordAfter(words: readonly string[], key: string): string | undefined {
  return words.includes(key) ? words[words.indexOf(key) + 1] : undefined;
}

function parseAddress(line: string): Address[] {
  const words = fields(line.split('\\')[0] ?? '');
  const [, device = '', family = '', written = ''] = words;
  const [address = '', prefix = wordAfter(words, 'peer')?.split('/')[1] ?? '32'] = written.split('/');
  if (family === 'inet6') {
    return [{ device, label: device, family, facts: { address, prefix, scope: wordAfter(words, 'scope') ?? '' } }];
  }
  if (family !== 'inet') return [];
  const mask = [0, 1, 2, 3].map((index) => 256 - 2 ** (8 - Math.min(8, Math.max(0, Number(prefix) - 8 * index))));
  const facts = {
    address,
    prefix,
    broadcast: wordAfter(words, 'brd') ?? '',
    netmask: mask.join('.'),
    network: address
      .split('.')
      .map((byte, index) => Number(byte) & (mask[index] ?? 0))
      .join('.'),
  };
  return [{ device, label: words.at(-1) ?? device, family, facts }];
}

function describeLink(name: string, addresses: readonly Address[], found: Findings): Dict {
  const read = (file: string): string => found.file(`${NET}/${name}/${file}`);
  const of = (family: string): Dict[] =>
    addresses.filter((entry) => entry.label === name && entry.family === family).map((entry) => entry.facts);
  const [ipv4, ...secondaries] = of('inet');
  const ipv6 = of('inet6');
  const kind = /^DEVTYPE=(bridge|bond)$/m.exec(read('uevent'))?.[1]?.replace('bond', 'bonding');
  return {
    device: name,
    type: kind ?? LINK_TYPES.get(read('type')) ?? 'unknown',
    active: read('operstate') !== 'down',
    mtu: Number(read('mtu')),
    promisc: (Number(read('flags')) & 0x100) !== 0,
    ...(!/^(00:00:00:00:00:00)?$/.test(read('address')) && { macaddress: read('address') }),
    ...(read('speed') && { speed: Number(read('speed')) }),
    ...(ipv4 && { ipv4 }),
    ...(secondaries.length > 0 && { ipv4_secondaries: secondaries }),
    ...(ipv6.length > 0 && { ipv6 }),
  };
}

function defaultRoute(route: string, addresses: readonly Address[], links: ReadonlyMap<string, Dict>): Dict {
  const words = fields(route);
  const [device, address, gateway] = ['dev', 'src', 'via'].map((key) => wordAfter(words, key));
  if (device === undefined || address === undefined || words[0] === 'unreachable') return {};
  const entry = addresses.find((candidate) => candidate.facts.address === address);
  const { macaddress = '', mtu = 0, type = 'unknown' } = links.get(entry?.device ?? device) ?? {};
  return {
    interface: device,
    address,
    ...(gateway && { gateway }),
    ...entry?.facts,
    ...(entry?.family === 'inet' && { alias: entry.label }),
    macaddress,
    mtu,
    type,
  };
}
