const CODES = {
  ok: '32',
  changed: '33',
  skipped: '36',
  failed: '1;31',
  unreachable: '1;31',
  ignored: '35',
  rescued: '35',
  warning: '1;33',
  owed: '1;33',
  notice: '36',
  retrying: '35',
  running: '36',
  added: '32',
  removed: '31',
  quiet: '2',
  strong: '1',
} as const;

export type Tone = keyof typeof CODES;
export type Paint = (tone: Tone | undefined, text: string) => string;

export function painter(color: boolean): Paint {
  return (tone, text) => (color && tone && text ? `\x1b[${CODES[tone]}m${text}\x1b[0m` : text);
}
