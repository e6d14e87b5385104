// Whether pods on different nodes reach each other.
import { type PodOptions, runPod } from './cluster.js';
import { type GuestName, type Lab, waitFor } from './lab.js';

/** Runs a web server in a pod, and returns the pod's address. */
export async function runServer(lab: Lab, name: string, node: GuestName): Promise<string> {
  return String((await runPod(lab, { name, node, command: ['httpd', '-f', '-h', '/'] })).status.podIP);
}

/** Runs a pod that fetches a page from that server, and waits until it has. */
export async function expectToReach(lab: Lab, server: string, { name, node }: PodOptions): Promise<void> {
  const fetch = `until wget -O - http://${server}/bin/busybox >/dev/null; do sleep 1; done; echo reached; sleep 9999`;
  await runPod(lab, { name, node, command: ['sh', '-c', fetch] });
  const log = () => lab.guest(node).sh(`cat /var/log/pods/default_${name}_*/*/*.log`);
  await waitFor(`${name} to reach ${server}`, async () => (await log()).includes('reached'), {
    seconds: 120,
    every: 2,
  });
}
