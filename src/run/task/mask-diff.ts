import type { Diff } from '../../modules/module.js';
import { isSecretName, MASK, URL_PASSWORD } from '../../vars/secrets.js';

const SETTING = /^([\t #-]*(?:export )?["']?([\w.-]+)["']?[\t ]*[:=][\t ]*)(\S.*)$/;
/** How containerd and Docker name a login, which is base64 or a token. Elsewhere `auth` may be a method's name. */
const LOGIN = /^(auth|identitytoken|authorization) .{12}/i;
const PRIVATE_KEY = /(-----BEGIN [A-Z ]*PRIVATE KEY-----\r?\n)[\s\S]*?(?=-----END|$)/g;

/**
 * Hides secrets in a diff. The old side may hold one that nothing declares any more, such as a password that is
 * being replaced, so private keys and settings with a secret's name are hidden too. A hidden line that changed
 * still shows as changed.
 */
export function maskDiff({ path, before, after }: Diff, mask: (text: string) => string): Diff {
  const hide = (text: string): [shown: string, real: string][] => {
    const keys = text.match(PRIVATE_KEY)?.join('') ?? '';
    const marker = `${MASK}\0`;
    return text
      .replace(PRIVATE_KEY, `$1${marker}\n`)
      .split('\n')
      .map((line) => {
        if (line === marker) return [MASK, keys];
        const [, head = '', name = '', value = ''] = SETTING.exec(line) ?? [];
        const isSecret = isSecretName(name)
          ? !/^(true|false|yes|no|""|'')$/i.test(value)
          : LOGIN.test(`${name} ${value}`);
        return [isSecret ? head + MASK : mask(line.includes('://') ? line.replace(URL_PASSWORD, MASK) : line), line];
      });
  };
  const old = hide(before);
  const real = new Set(old.map(([, line]) => line));
  const shown = new Set(old.map(([line]) => line));
  const now = hide(after).map(([line, source]) => (shown.has(line) && !real.has(source) ? `${line} (changed)` : line));
  return { path: path && mask(path), before: mask(old.map(([line]) => line).join('\n')), after: mask(now.join('\n')) };
}
