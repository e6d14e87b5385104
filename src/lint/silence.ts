import type { Diagnostic, Position } from '../document/diagnostic.js';
import { sourceOf } from '../document/read.js';
import { didYouMean } from '../document/suggest.js';

const COMMENT = /(?:^|\s)#\s*tsplay:\s*(ignore(?:-file)?)\b(.*?)(?:\s--\s.*)?$/;

/** The `# tsplay: ignore RULE` comments of one file. */
export class Silences {
  readonly faults: Diagnostic[] = [];
  private readonly lines: readonly string[];
  private readonly byLine = new Map<number, readonly string[]>();
  private readonly everywhere = new Set<string>();

  constructor(file: string, rules: readonly string[]) {
    this.lines = (sourceOf(file) ?? '').split('\n');
    for (const [index, text] of this.lines.entries()) {
      const match = COMMENT.exec(text);
      if (!match) continue;
      const names = match[2]?.match(/[^\s,]+/g) ?? [''];
      const at = { file, line: index + 1, column: text.indexOf('#', match.index) + 1 };
      for (const name of names.filter((each) => !rules.includes(each))) {
        const fix = didYouMean(name, rules) ?? `The rules are ${rules.join(', ')}. A reason goes after " -- ".`;
        this.faults.push({
          severity: 'error',
          message: name ? `there is no rule "${name}"` : 'this names no rule',
          at,
          fix,
        });
      }
      if (match[1] === 'ignore') this.byLine.set(index, names);
      else for (const name of names) this.everywhere.add(name);
    }
  }

  /** Whether a comment in the step at this place, or right above it, names the rule. */
  covers(rule: string, { line, column }: Position): boolean {
    const isComment = (index: number): boolean => /^\s*#/.test(this.lines[index] ?? '');
    const indent = (index: number): number => this.lines[index]?.search(/\S/) ?? 0;
    const start = line - 1;
    const depth = Math.min(column - 1, indent(start) + 1);
    let first = start;
    while (isComment(first - 1) && indent(first - 1) <= indent(start)) first--;
    let last = start;
    while (last + 1 < this.lines.length && (indent(last + 1) >= depth || indent(last + 1) < 0)) last++;
    return (
      this.everywhere.has(rule) ||
      [...this.byLine].some(([index, names]) => index >= first && index <= last && names.includes(rule))
    );
  }
}
