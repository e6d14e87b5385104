// The new programs themselves say which flags and feature gates they no longer have.
import { type Answer, lastLine } from '../observe/answers.js';

/** The words of a command line, by the flag that they belong to. */
export type Flags = Record<string, string[]>;

export function grouped(words: readonly string[]): Flags {
  const flags = new Map<string, string[]>();
  let name = '';
  for (const word of words) {
    name = /^--?([^=]+)/.exec(word)?.[1] ?? name;
    flags.set(name, [...(flags.get(name) ?? []), word]);
  }
  return Object.fromEntries(flags);
}

export const wordsOf = (flags: Flags): string[] => Object.values(flags).flat();

export interface Rejection {
  readonly kind: 'flags' | 'featureGates';
  readonly name: string;
}

export function without(flags: Flags, { kind, name }: Rejection): Flags {
  if (kind === 'flags') return Object.fromEntries(Object.entries(flags).filter(([flag]) => flag !== name));
  const gates = (flags['feature-gates'] ?? [])
    .flatMap((word) => word.replace(/^--feature-gates=?/, '').split(','))
    .filter((gate) => gate !== '' && /(\w+) *=/.exec(gate)?.[1] !== name);
  return { ...flags, 'feature-gates': gates.length > 0 ? [`--feature-gates=${gates.join(',')}`] : [] };
}

function rejectionIn(text: string): Rejection | undefined {
  const flag = /(?:unknown flag: -|flag provided but not defined: )-([\w.-]+)/.exec(text)?.[1];
  const gate = /(?:unrecognized feature gate:|cannot set feature gate) (\w+)/.exec(text)?.[1];
  if (flag) return { kind: 'flags', name: flag };
  return gate ? { kind: 'featureGates', name: gate } : undefined;
}

export interface Verdict {
  readonly rejected: readonly Rejection[];
  /** The last that the program said, if it failed for another reason. */
  readonly failure?: string;
}

/** A program names only the first flag that it rejects, so it is run again without that one. */
export async function tryFlags(
  flags: Flags,
  run: (words: string[]) => Promise<Answer>,
  accepts: (answer: Answer) => boolean,
): Promise<Verdict> {
  const answer = await run(wordsOf(flags));
  if (accepts(answer)) return { rejected: [] };
  const rejection = rejectionIn(answer.err + answer.out);
  const rest = rejection && without(flags, rejection);
  if (!rejection || !rest || wordsOf(rest).join() === wordsOf(flags).join())
    return { rejected: [], failure: lastLine(answer.err) || `exit status ${answer.rc}` };
  const { rejected, failure } = await tryFlags(rest, run, accepts);
  return { rejected: [rejection, ...rejected], failure };
}
