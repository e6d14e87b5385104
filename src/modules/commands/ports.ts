import { isIPv6, SocketAddress } from 'node:net';
import { sh } from '../../transport/script.js';
import { type Context, succeeded, TaskFailure } from '../module.js';

/** In the order of their numbers in /proc/net/tcp. */
export const TCP_STATES = [
  ...['ESTABLISHED', 'SYN_SENT', 'SYN_RECV', 'FIN_WAIT1', 'FIN_WAIT2', 'TIME_WAIT'],
  ...['CLOSE', 'CLOSE_WAIT', 'LAST_ACK', 'LISTEN', 'CLOSING'],
];

const NO_TOOL = 96;

const READERS = { nothing: ':', greeting: 'exec dd bs=65536 count=1 <&3', all: 'exec head -c 1048576 <&3' };

/** Connects from the host. Gives what was read, or undefined if nothing accepted the connection. */
export async function tryPort(
  context: Context,
  host: string,
  port: number,
  seconds: number,
  read: keyof typeof READERS,
): Promise<string | undefined> {
  if (!/^[\w:][\w.:%-]*$/.test(host)) throw new TaskFailure(`"${host}" is not a host name or an address`);
  // busybox's nc may lack -z, but it hangs up by itself when its input ends.
  const netcat =
    read === 'nothing'
      ? sh`{ nc -z -w ${seconds} ${host} ${port} || nc -w ${seconds} ${host} ${port}; } >/dev/null && printf +`
      : sh`said=$(sleep 1 | $limit nc -w ${seconds} ${host} ${port}); [ -z "$said" ] || printf '+%s\n' "$said"`;
  const output = await context.probe(sh`limit=; command -v timeout >/dev/null && limit="timeout "${seconds}
if command -v bash >/dev/null; then
  $limit bash -c ${`exec 3<>"/dev/tcp/$0/$1" && printf + && ${READERS[read]}`} ${host} ${port}; exit 0
fi
command -v nc >/dev/null || exit ${NO_TOOL}
${netcat}`);
  const text = output.stdout.toString();
  if (output.rc !== NO_TOOL) return text.startsWith('+') ? text.slice(1) : undefined;
  if (read !== 'nothing' || !/^(127\.[\d.]+|::1|localhost)$/.test(host)) {
    throw new TaskFailure(`the host needs bash or nc to connect to ${host}:${port}`);
  }
  const listeners = await countConnections(context, { host, port, active_connection_states: ['LISTEN'] });
  return listeners > 0 ? '' : undefined;
}

function canonical(address: string): string {
  return isIPv6(address)
    ? new SocketAddress({ address, family: 'ipv6' }).address.replace(/^::ffff:(?=.*\.)/, '')
    : address;
}

/** The kernel prints an address as 32-bit words in the machine's byte order, taken here to be little-endian. */
function parseAddress(hex: string): string {
  const bytes = Buffer.from(hex, 'hex').swap32();
  return bytes.length === 4 ? bytes.join('.') : canonical(bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:'));
}

interface Sockets {
  readonly host: string;
  readonly port?: number;
  readonly active_connection_states: readonly string[];
  readonly exclude_hosts?: readonly string[];
}

/** How many of the host's sockets on a local port are in one of the given states. */
export async function countConnections(context: Context, sockets: Sockets): Promise<number> {
  const resolve = async (names: readonly string[]): Promise<string[]> => {
    const { stdout } = await context.probe(sh`for name in ${names}; do echo "$name"; getent ahosts "$name"; done`);
    return stdout.toString().match(/^\S+/gm)?.map(canonical) ?? [];
  };
  const [table, local, excluded] = await Promise.all([
    context.probe(sh`cat /proc/net/tcp && { cat /proc/net/tcp6; :; }`),
    resolve([sockets.host]),
    resolve(sockets.exclude_hosts ?? []),
  ]);
  const isAny = (address: string): boolean => address === '0.0.0.0' || address === '::';
  const rows = succeeded(table, 'list TCP connections')
    .stdout.toString()
    .matchAll(/: (\w+):(\w+) (\w+):\w+ (\w+)/g);
  return [...rows].filter(([, here = '', port = '', peer = '', state = '']) => {
    if (Number.parseInt(port, 16) !== sockets.port) return false;
    const address = parseAddress(here);
    return (
      sockets.active_connection_states.includes(TCP_STATES[Number.parseInt(state, 16) - 1] ?? '') &&
      (isAny(address) || local.some(isAny) || local.includes(address)) &&
      !excluded.includes(parseAddress(peer))
    );
  }).length;
}
