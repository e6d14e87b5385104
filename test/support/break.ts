import { startTsplay } from './cli.js';
import type { TcpProxy } from './proxy.js';

/** A kill takes the connection with it. A kill in flight lets the last request reach the host. The rest are cuts. */
export const WAYS = ['kill', 'kill in flight', 'request', 'half', 'answer'] as const;

/** Runs a project's play, and breaks the run as that round trip through the proxy begins. */
export async function runAndBreak(
  { dir, play }: { dir: string; play(): Promise<unknown> },
  proxy: TcpProxy,
  trip: number,
  way: (typeof WAYS)[number],
): Promise<void> {
  if (way === 'kill' || way === 'kill in flight') {
    const { child, done } = startTsplay(['run', 'play.yaml'], { cwd: dir });
    proxy.onRoundTrip = (count) => {
      if (count !== trip) return;
      child.kill('SIGKILL');
      if (way === 'kill') proxy.cut();
    };
    await done;
    proxy.onRoundTrip = undefined;
  } else {
    proxy.cutAt(trip, way);
    await play();
    proxy.cutAt(Number.POSITIVE_INFINITY);
  }
}
