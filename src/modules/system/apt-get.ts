import { setTimeout as sleep } from 'node:timers/promises';
import type { Output } from '../../transport/connection.js';
import { lines, type Script, sh } from '../../transport/script.js';
import { type Diff, type Host, succeeded } from '../module.js';
import { perform } from './steps.js';
import { SYSTEM_ENVIRONMENT } from './survey.js';

const LISTS = '/var/lib/apt/lists';
const STAMP = '/var/lib/apt/periodic/update-success-stamp';
const POLICY = '/usr/sbin/policy-rc.d';

export const retryArguments = {
  update_cache_retries: { type: 'int', default: 5, description: 'How many times to try to update the package lists.' },
  update_cache_retry_max_delay: { type: 'int', default: 12, description: 'The most seconds to wait between tries.' },
} as const;

interface Retries {
  readonly update_cache_retries: number;
  readonly update_cache_retry_max_delay: number;
}

/** Prints the time now and, if there are package lists, the time of their last update. */
export const CACHE_TIMES = sh`date +%s; set -- ${LISTS}/*_Packages*
[ ! -e "$1" ] || stat -c %Y ${STAMP} 2>/dev/null || stat -c %Y ${LISTS}`;

/**
 * Defines `lists`, whose output differs across an update only if that brought something new. The list of a `file:`
 * source is a link, which every update makes again: it is behind if what it points to is newer than itself.
 */
const DESCRIBE_LISTS = sh`written() { stat -c %.9Y "$@" | tr -dc 0-9; }
lists() {
  for list in ${LISTS}/*_*; do
    if [ ! -L "$list" ]; then cksum "$list"
    elif [ "$(written -L "$list")" -gt "$(written "$list")" ]; then echo "$list is behind"
    else echo "$list"; fi
  done 2>/dev/null
}`;

/** Updates the package lists, and says whether that brought anything new. */
export async function updateCache(host: Host, retries: Retries, signal: AbortSignal): Promise<boolean> {
  // Left to itself, apt-get only warns when a repository cannot be reached.
  const script = sh`before=$(lists)
apt-get -q -o APT::Update::Error-Mode=any update >/dev/null || exit
mkdir -p /var/lib/apt/periodic && touch ${STAMP}
[ "$before" = "$(lists)" ] || echo new`;
  for (let attempt = 1; ; attempt++) {
    const output = await host.run(lines(SYSTEM_ENVIRONMENT, DESCRIBE_LISTS, script));
    const hopeless = /Permission denied|Malformed|not found$/m.test(output.stderr.toString());
    if (output.rc === 0 || hopeless || attempt >= retries.update_cache_retries) {
      return succeeded(output, 'update the package lists').stdout.length > 0;
    }
    await sleep(1000 * Math.min(2 ** (attempt - 1), retries.update_cache_retry_max_delay), undefined, { signal });
  }
}

const UNATTENDED = sh`export DEBIAN_FRONTEND=noninteractive DEBIAN_PRIORITY=critical APT_LISTCHANGES_FRONTEND=none`;

/** Succeeds if a run of dpkg, or of this module, was cut off. apt-get refuses to work until that is made good. */
export const WAS_INTERRUPTED = sh`set -- /var/lib/dpkg/updates/[0-9]*; [ -e "$1" ] || [ -e ${POLICY}.tsplay ]`;

/** While tsplay's policy is in place, the host's own is kept beside it; an empty file stands for none. */
const RESTORE_POLICY = sh`if [ -s ${POLICY}.tsplay ]; then mv -f ${POLICY}.tsplay ${POLICY}
elif [ -e ${POLICY}.tsplay ]; then rm -f ${POLICY} ${POLICY}.tsplay; fi`;

function underPolicy(status: number | undefined): Script {
  if (status === undefined) return RESTORE_POLICY;
  return sh`restore() { ${RESTORE_POLICY}; }
restore; trap restore EXIT; trap 'exit 143' TERM HUP PIPE
if [ -e ${POLICY} ]; then mv ${POLICY} ${POLICY}.tsplay; else true >${POLICY}.tsplay; fi &&
  printf '#!/bin/sh\nexit %s\n' ${status} >${POLICY} && chmod 755 ${POLICY} || exit`;
}

export interface Conduct {
  readonly dpkg_options: readonly string[];
  readonly lock_timeout: number;
  readonly policy_rc_d?: number;
}

export function runAptGet(host: Host, script: Script, conduct: Conduct, doing: string): Promise<Output> {
  return perform(host, lines(UNATTENDED, underPolicy(conduct.policy_rc_d), script), doing);
}

/** Finishes what dpkg was doing. dpkg does not wait for its lock as apt-get does, so this waits for it. */
export async function finishInterrupted(host: Host, conduct: Conduct): Promise<void> {
  const script = sh`left=${conduct.lock_timeout}
until said=$(dpkg ${conduct.dpkg_options.map((option) => `--${option}`)} --configure -a 2>&1); do
  case $said in
    *'lock was locked'* | *'is locked'*) [ $((left -= 1)) -gt 0 ] && sleep 1 && continue ;;
    *'requires superuser'*) ;;
    # A package that is half unpacked cannot be configured, but apt-get can now install it again.
    *) set -- /var/lib/dpkg/updates/[0-9]*; [ -e "$1" ] || exit 0 ;;
  esac
  printf '%s\n' "$said" >&2; exit 1
done`;
  await runAptGet(host, script, conduct, 'finish an interrupted run of dpkg');
}

/** What `apt-get --simulate` says it would do, or undefined if nothing. */
export function simulatedChanges(text: string): Diff | undefined {
  const actions = [...text.matchAll(/^(Inst|Remv|Purg|Conf) (\S+)(?: \[(\S+)\])?(?: \((\S+))?/gm)];
  const side = (index: 3 | 4): string =>
    actions.map((action) => (action[1] !== 'Conf' && action[index] ? `${action[2]} ${action[index]}\n` : '')).join('');
  return actions.length > 0 ? { path: 'packages', before: side(3), after: side(4) } : undefined;
}

/** Whether the output of a real run of apt-get shows that it did anything. */
export function didAnything(text: string): boolean {
  return /\b[1-9]\d* (upgraded|newly installed|reinstalled|downgraded|to remove|not fully installed)|^Del /m.test(text);
}
