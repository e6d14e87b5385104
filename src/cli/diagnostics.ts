import type { Diagnostic } from '../document/diagnostic.js';
import { formatDiagnostic } from '../document/print.js';

export function wantsColor(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY === true && !process.env.NO_COLOR && process.env.TERM !== 'dumb';
}

export function printDiagnostics(diagnostics: readonly Diagnostic[]): void {
  const color = wantsColor(process.stderr);
  const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
  const parts = diagnostics.map((diagnostic) => formatDiagnostic(diagnostic, { color }));
  if (errors > 1) parts.push(`${errors} errors. Nothing was run.`);
  if (parts.length > 0) process.stderr.write(`${parts.join('\n\n')}\n`);
}
