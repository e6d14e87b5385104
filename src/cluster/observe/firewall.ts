import { type Script, sh } from '../../transport/script.js';
import type { Answers } from './answers.js';

/** Inclusive. */
export type PortRange = { readonly from: number; readonly to: number; readonly protocol: string };

/** A firewall that is on. `open` has only the ports that its rules name: a service or a trusted source may open more. */
export type Firewall = { readonly name: 'firewalld' | 'ufw'; readonly open: readonly PortRange[] };

export const FIREWALL_QUESTIONS: Record<Firewall['name'], Script> = {
  firewalld: sh`systemctl --quiet is-active firewalld && echo active && firewall-cmd --list-ports`,
  ufw: sh`command -v ufw >/dev/null && ufw status`,
};

export function readFirewalls({ firewalld, ufw }: Partial<Answers<Firewall['name']>>): Firewall[] {
  const allowed = (ufw?.out ?? '')
    .split('\n')
    .flatMap((line) => /^(\d\S*) .*\bALLOW(?! OUT| FWD)/.exec(line)?.[1] ?? []);
  return [
    ...(firewalld?.out.startsWith('active')
      ? [{ name: 'firewalld', open: rangesIn(firewalld.out.split(/\s+/)) } as const]
      : []),
    ...(ufw?.out.startsWith('Status: active') ? [{ name: 'ufw', open: rangesIn(allowed) } as const] : []),
  ];
}

/** From words such as 10250/tcp, 2379-2380/tcp, 80,2379:2380/tcp and 8472, which is of either protocol. */
function rangesIn(words: readonly string[]): PortRange[] {
  return words.flatMap((word) => {
    const [, list, protocol] = /^([\d,:-]+)(?:\/(\w+))?$/.exec(word) ?? [];
    return (list?.split(',') ?? []).flatMap((range) => {
      const [from = 0, to = from] = range.split(/[:-]/).map(Number);
      return (protocol ? [protocol] : ['tcp', 'udp']).map((each) => ({ from, to, protocol: each }));
    });
  });
}
