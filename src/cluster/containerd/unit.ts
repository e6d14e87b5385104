// containerd's unit. Another tool's stays as it is, and what tsplay needs goes in a drop-in.
import { CONTAINERD_CONFIG, CONTAINERD_DROP_IN } from '../host-paths.js';
import { type Containerd, configIn } from '../observe/containerd.js';

export type UnitPlan = {
  /** Whether the unit itself is tsplay's. */
  readonly own: boolean;
  /** What the drop-in starts in place of someone else's command, or the line with which it does so already. */
  readonly command: string[];
  readonly start_line: string;
};

export function planUnit(found: Containerd, binary: string, configPath: string): UnitPlan {
  if (!found.unit || found.unit.ours) return { own: true, command: [], start_line: '' };
  const [, ...flags] = found.unit.command;
  const readsIt = configIn(flags) === configPath;
  if (readsIt && binary === found.program?.path) {
    const line = /^ExecStart=.+$/m.exec(found.texts.get(CONTAINERD_DROP_IN) ?? '')?.[0];
    return { own: false, command: [], start_line: line ?? '' };
  }
  const isConfig = (flag: string | undefined): boolean => /^--?c(onfig)?$/.test(flag ?? '');
  const others = flags.filter((flag, index) => !isConfig(flag.split('=')[0]) && !isConfig(flags[index - 1]));
  return {
    own: false,
    command: [binary, ...(readsIt ? flags : [...others, '--config', CONTAINERD_CONFIG])],
    start_line: '',
  };
}
