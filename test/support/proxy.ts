import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import type { Target } from '../../src/transport/connection.js';
import type { Sshd } from './sshd.js';

/** The request is lost, or only its first half arrives, or it arrives and the answer is lost. */
export type Cut = 'request' | 'half' | 'answer';

export interface ProxyOptions {
  /** Added to each round trip, half in each direction. */
  readonly latencyMs?: number;
  /** The loopback address to listen on. Default: the server's own. */
  readonly listen?: string;
}

export interface TcpProxy {
  readonly address: string;
  readonly port: number;
  /** How often a client has begun to talk after listening, logins included. May be set, to count from zero. */
  roundTrips: number;
  readonly connections: number;
  /** Called as each round trip begins, before anything of it is passed on. */
  onRoundTrip: ((count: number) => void) | undefined;
  /** Cuts the connection once, when `roundTrips` reaches `count`. */
  cutAt(count: number, how?: Cut): void;
  /** Cuts all connections now. */
  cut(): void;
  /** Makes the open connections pass nothing more, not even their end, like a cable that was pulled. */
  freeze(): void;
  stop(): Promise<void>;
}

export interface SshProxy extends TcpProxy {
  readonly target: Target;
  readonly hostVars: Record<string, string | number>;
}

interface Pair {
  frozen: boolean;
  cut(): void;
}

/** A proxy in front of host n of a test server, with the settings that reach the host through it. */
export async function proxyHost(sshd: Sshd, n = 1, options: ProxyOptions = {}): Promise<SshProxy> {
  const direct = sshd.target(n);
  const proxy = await startProxy(direct.address, sshd.port, options);
  const { address, port } = proxy;
  const sshArgs = `${direct.sshArgs} -o HostKeyAlias=[${direct.address}]:${sshd.port}`;
  return Object.assign(proxy, {
    target: { ...direct, address, port, sshArgs },
    hostVars: { ...sshd.hostVars(n), ansible_host: address, ansible_port: port, ansible_ssh_common_args: sshArgs },
  });
}

export async function startProxy(host: string, port: number, options: ProxyOptions = {}): Promise<TcpProxy> {
  const address = options.listen ?? host;
  if (![host, address].every((each) => /^127\.|^::1$/.test(each))) throw new Error('the proxy is for loopback only');
  const delay = (options.latencyMs ?? 0) / 2;
  const later = (action: () => void): unknown => (delay > 0 ? setTimeout(action, delay) : action());
  const pairs = new Set<Pair>();
  let planned: { count: number; how: Cut } | undefined;

  function serve(client: Socket): void {
    proxy.connections++;
    const upstream = connect({ host, port, noDelay: true });
    let answered = true;
    let loseAnswer = false;
    const pair: Pair = {
      frozen: false,
      cut(): void {
        pairs.delete(pair);
        client.destroy();
        upstream.destroy();
      },
    };
    pairs.add(pair);
    client.on('data', (data: Buffer) => {
      if (pair.frozen) return;
      if (answered) {
        answered = false;
        proxy.roundTrips++;
        proxy.onRoundTrip?.(proxy.roundTrips);
        const how = planned?.count === proxy.roundTrips ? planned.how : undefined;
        if (how) planned = undefined;
        loseAnswer = how === 'answer';
        if (how === 'request' || how === 'half') {
          pair.frozen = true;
          later(() => upstream.write(data.subarray(0, how === 'half' ? data.length >> 1 : 0), pair.cut));
          return;
        }
      }
      later(() => upstream.write(data));
    });
    upstream.on('data', (data: Buffer) => {
      if (pair.frozen) return;
      if (loseAnswer) return pair.cut();
      later(() => {
        answered = true;
        client.write(data);
      });
    });
    for (const [from, to] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      from.on('error', () => {});
      from.on('close', () => pair.frozen || later(() => to.end(pair.cut)));
    }
  }

  const server = createServer({ noDelay: true }, serve).listen(0, address);
  await once(server, 'listening');
  const proxy = {
    address,
    port: (server.address() as AddressInfo).port,
    roundTrips: 0,
    connections: 0,
    onRoundTrip: undefined as TcpProxy['onRoundTrip'],
    cutAt(count: number, how: Cut = 'request'): void {
      planned = { count, how };
    },
    cut(): void {
      for (const pair of pairs) pair.cut();
    },
    freeze(): void {
      for (const pair of pairs) pair.frozen = true;
    },
    async stop(): Promise<void> {
      proxy.cut();
      await new Promise((resolve) => server.close(resolve));
    },
  };
  return proxy;
}
