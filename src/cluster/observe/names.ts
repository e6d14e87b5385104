// Names that a cluster depends on and that DNS may not know, as sealos and KubeKey set them up.
import { type Script, sh } from '../../transport/script.js';
import { isAddress, isLoopback } from '../addresses.js';
import { CERTS_DIR, CONTAINERD_CONFIG } from '../host-paths.js';
import { type Answer, linesOf } from './answers.js';

export const NAME_QUESTIONS = {
  hosts: sh`hosts=$(sed -e 's/#.*//' -e '/^0\.0\.0\.0/d' /etc/hosts); printf '%s\n' "$hosts"`,
  // These files hold logins, so only those of their words leave the host which /etc/hosts has too.
  registryNames: sh`{ ls ${CERTS_DIR}; cat ${CONTAINERD_CONFIG} ${CERTS_DIR}/*/hosts.toml; } 2>/dev/null | tr -cs 'A-Za-z0-9.-' '\n' | grep -Fx -e "$(printf '%s\n' "$hosts" | tr -s ' \t' '\n\n')"`,
};

/**
 * The entries of a hosts file whose names occur in `uses`. What is loopback there is `ownAddress` to other hosts.
 * The first line with a name counts, as it does for the resolver.
 */
export function entriesUsed(hosts: string, uses: readonly string[], ownAddress: string): Record<string, string> {
  const words = new Set(uses.flatMap((text) => text.split(/[^A-Za-z0-9.-]+/)));
  const entries = hosts.split('\n').flatMap((line) => {
    const [address = '', ...names] = line.trim().split(/\s+/);
    const reached = isLoopback(address) ? ownAddress : address;
    return names
      .filter((name) => words.has(name) && !isLoopback(name) && isAddress(reached))
      .map((name) => [name, reached]);
  });
  return Object.fromEntries(entries.toReversed());
}

/** Prints those of the names that the host finds without the entries that tsplay gave it. */
export function resolvesQuestion(names: readonly string[]): Script {
  return sh`for name in ${names}; do
  sed -n '/^# BEGIN tsplay$/,/^# END tsplay$/p' /etc/hosts | tr ' ' '\n' | grep -qFx -e "$name" ||
    ! timeout 10 getent ahosts "$name" >/dev/null || echo "$name"
done`;
}

export function readResolved(answer: Answer | undefined): string[] {
  return answer ? linesOf(answer, 'the names that the host knows') : [];
}
