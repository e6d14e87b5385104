import type { Dict } from '../../document/value.js';
import { type Script, sh } from '../../transport/script.js';
import type { Distribution } from '../distributions.js';
import { WRITTEN_BY_TSPLAY } from '../host-paths.js';
import { type Answers, linesOf, textOf } from './answers.js';
import { mappingIn } from './documents.js';

/** The kubelet's service, whoever set it up. */
export interface Kubelet {
  /** The flags of the running process, or null if there is none. */
  readonly flags: Readonly<Record<string, string>> | null;
  /** The same as it was given them. */
  readonly words: readonly string[];
  /** The file that its --config names, as it is now. */
  readonly config: Dict | null;
  readonly enabled: boolean;
  /** Whether tsplay wrote its unit. */
  readonly ours: boolean;
  /** Set if systemd starts it again and again, and it keeps ending. */
  readonly failing: boolean;
  /** What the service runs. Empty if there is no such service. */
  readonly program: string;
  /** Where the host's own kubeadm and kubectl are. */
  readonly tools: readonly string[];
  /** When it got its credentials, in seconds by the host's clock. */
  readonly joinedAt: number;
}

export type KubeletAnswers = Answers<'kubelet' | 'kubeletFlags'> &
  Partial<Answers<'kubeletConfig' | 'kubeletTools' | 'kubeletOurs' | 'joinedAt'>>;

export function kubeletQuestions({ kubelet_kubeconfig }: Distribution): Record<keyof KubeletAnswers, Script> {
  return {
    kubelet: sh`kubelet=$(systemctl show kubelet --property MainPID,UnitFileState,SubState,ExecStart) && printf '%s\n' "$kubelet"`,
    kubeletFlags: sh`pid=$(printf '%s\n' "$kubelet" | sed -n 's/^MainPID=\([1-9].*\)/\1/p'); words=; [ -n "$pid" ] && words=$(tr '\0' '\n' <"/proc/$pid/cmdline") && printf '%s\n' "$words"`,
    kubeletConfig: sh`path=$(printf '%s\n' "$words" | sed -n -e 's/^--config=//p' -e '/^--config$/{n;p;}' | tail -n 1); [ -f "$path" ] && cat "$path"`,
    kubeletTools: sh`command -v kubeadm; command -v kubectl; :`,
    kubeletOurs: sh`head -n 1 /etc/systemd/system/kubelet.service`,
    joinedAt: sh`stat -c %Y ${kubelet_kubeconfig}`,
  };
}

export function readKubelet(answers: KubeletAnswers, hasSystemd: boolean): Kubelet {
  const { kubeletFlags, kubeletConfig, kubeletTools, kubeletOurs, joinedAt } = answers;
  const unit = hasSystemd ? textOf(answers.kubelet, "the kubelet's unit") : '';
  const words = kubeletFlags.rc === 0 ? kubeletFlags.out.trimEnd().split('\n') : null;
  return {
    flags: words && flagsIn(words),
    words: words?.slice(1) ?? [],
    config: kubeletConfig?.rc === 0 ? mappingIn(kubeletConfig.out, "the kubelet's config file") : null,
    enabled: /^UnitFileState=enabled$/m.test(unit),
    ours: kubeletOurs?.out.startsWith(WRITTEN_BY_TSPLAY) ?? false,
    failing: /^SubState=auto-restart/m.test(unit),
    // The process knows best, since the unit may start a script that ends in "exec".
    program: words?.[0] ?? /^ExecStart=\{ path=(.+?) ;/m.exec(unit)?.[1] ?? '',
    tools: kubeletTools ? linesOf(kubeletTools, 'where kubeadm is') : [],
    joinedAt: Number(joinedAt?.out) || 0,
  };
}

/** The last of two flags with one name wins, as it does for the kubelet. */
export const flagsIn = (words: readonly string[]): Record<string, string> => Object.fromEntries(flagPairs(words));

export function flagPairs(words: readonly string[]): [string, string][] {
  return words.flatMap((word, index): [string, string][] => {
    const [, name, value] = /^--([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    const next = words[index + 1];
    return name ? [[name, value ?? (next === undefined || next.startsWith('-') ? 'true' : next)]] : [];
  });
}
