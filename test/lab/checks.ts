import type { Guest, Lab } from './lab.js';

/** Whether configure-OS has run on a guest that started blank, judged by what it does to the running system. */
export async function isConfigured(guest: Guest): Promise<boolean> {
  const state = await guest.sh('hostname; cat /proc/sys/net/ipv4/ip_forward; tail -n +2 /proc/swaps | wc -l');
  if (state === `${guest.name}\n1\n0`) return true;
  if (state === 'debian\n0\n1') return false;
  throw new Error(`${guest.name} is half configured: ${JSON.stringify(state)}`);
}

/** Changes whenever a file in the places that the roles write to does. */
export function fingerprint(guest: Guest): Promise<string> {
  const folders = '/etc /usr/local /opt /var/lib/tsplay';
  // A lock's file is made by any run that is no check.
  return guest.sh(`find ${folders} -type f ! -path '*lock*' -printf '%p %i %C@\\n' 2>/dev/null | sort | sha256sum`);
}

export function joinTokens(lab: Lab): Promise<string> {
  const selector = '--field-selector=type=bootstrap.kubernetes.io/token';
  return lab.kubectl(['get', 'secrets', '--namespace=kube-system', selector, '--output=name']);
}
