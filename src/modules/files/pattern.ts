import { TaskFailure } from '../module.js';

/** Compiles the Python regular expression in an argument. */
export function pattern(argument: string, source: string, flags = ''): RegExp {
  try {
    return new RegExp(flags.includes('m') ? source : source.replace(/(?<!\\)\$$/, '(?=\\n?$)'), flags);
  } catch (error) {
    throw new TaskFailure(`${argument} is not a regular expression: ${(error as Error).message}`);
  }
}

export function expand(replacement: string, match: RegExpExecArray): string {
  return replacement.replace(/\\(\d)/g, (_, group) => match[Number(group)] ?? '');
}

/** A shell pattern for a whole name. */
export function globPattern(glob: string): RegExp {
  const source = glob.replace(
    /\[(?:(!)|(?!!))(.[^\]]*)\]|[*?\\^$.+()[\]{}|/]/gs,
    (text, not?: string, set?: string) => {
      if (set !== undefined) return `[${not ? '^' : ''}${set.replace(/[\\^\]]/g, '\\$&')}]`;
      return text === '*' ? '.*' : text === '?' ? '.' : `\\${text}`;
    },
  );
  return new RegExp(`^${source}$`, 'su');
}
