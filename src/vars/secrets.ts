import { encode } from '../document/bytes.js';
import type { Diagnostic } from '../document/diagnostic.js';
import { isConcealed } from '../document/read.js';
import { type Dict, Float, isDict, put, type Value } from '../document/value.js';
import type { Raw } from './layer.js';

export const MASK = '********';

/** Anything shorter would match all over ordinary output, and the gaps would give it away. */
const SHORTEST = 4;

const SECRET_NAME =
  /(?:^|_)(?:passw(?:or)?d|pass|passphrase|secret|token|api_?key|(?:private|secret|client|access|certificate)_key)$/;
/** Settings whose names end like a secret's, but hold a mode, an address or the name of a Kubernetes Secret. */
const LOOKALIKE = /(?:^|_)(?:update_password|(?:proxy|fastcgi|uwsgi)_pass|(?:pull|tls|existing)_secret)$/;

const verdicts = new Map<string, boolean>();

/** Whether a variable or key is plainly named as a secret: `db_password`, `registryPassword`, `API_TOKEN`. */
export function isSecretName(name: string): boolean {
  let verdict = verdicts.get(name);
  if (verdict === undefined) {
    const words = name
      .replace(/([a-z\d])([A-Z])/g, '$1_$2')
      .replace(/[-.]/g, '_')
      .toLowerCase();
    verdict = SECRET_NAME.test(words) && !LOOKALIKE.test(words);
    verdicts.set(name, verdict);
  }
  return verdict;
}

/** Whether a scalar under this name is a secret. A switch, an empty value and the path of a file are not. */
export function holdsSecret(name: string, value: Value): boolean {
  const isText = (typeof value === 'string' && value !== '') || typeof value === 'number' || value instanceof Float;
  return isText && isSecretName(name) && !/^~?\/[\w.-]+\/[\w./-]+$/.test(String(value));
}

/** The password in `scheme://name:password@host`. */
export const URL_PASSWORD = /(?<=:\/\/[^\s/:@"']{0,256}:)[^\s/"]{1,1024}(?=@)/g;

export function passwordsInUrls(text: string): string[] {
  return (text.includes('://') && text.match(URL_PASSWORD)) || [];
}

/** The texts that must not be shown, and the one place that hides them. */
export class Secrets {
  private readonly texts = new Set<string>();
  /** Every spelling by its first characters, so that masking costs the same for ten secrets or ten thousand. */
  private readonly byPrefix = new Map<string, Set<string>>();
  private readonly firstCharacters = new Set<number>();
  private readonly searched = new WeakSet<object>();

  add(text: string): void {
    if (this.texts.has(text) || text.trim() === '') return;
    this.texts.add(text);
    for (const spelling of spellings(text)) {
      if (spelling.length < SHORTEST) continue;
      for (const prefix of prefixesOf(spelling))
        this.byPrefix.set(prefix, (this.byPrefix.get(prefix) ?? new Set<string>()).add(spelling));
      this.firstCharacters.add(spelling.charCodeAt(0));
    }
  }

  has(text: string): boolean {
    return this.texts.has(text);
  }

  /** Adds a variable's value if its name says that it is a secret, and likewise for each key inside it. */
  addNamed(name: string, value: Value): void {
    if (holdsSecret(name, value)) this.add(String(value));
    else if (typeof value === 'string') for (const password of passwordsInUrls(value)) this.add(password);
    else if ((Array.isArray(value) || isDict(value)) && !this.searched.has(value)) {
      this.searched.add(value);
      if (Array.isArray(value)) for (const item of value) this.addNamed(name, item);
      else this.addEntries(value);
    }
  }

  /** Like `addNamed`, for a value as it is written. Templates and vault values in it are passed over. */
  addDeclared(name: string, raw: Raw): void {
    this.addNamed(name, raw as Value);
  }

  private addEntries(dict: Dict): void {
    // Descriptors, because reading a lazy mapping such as hostvars would render all of it.
    const stored = (key: string): Value | undefined => Object.getOwnPropertyDescriptor(dict, key)?.value;
    for (const key of Object.keys(dict)) this.addNamed(key, stored(key) ?? null);
    const [name, value] = [stored('name'), stored('value')];
    if (typeof name === 'string' && value !== undefined) this.addNamed(name, value);
  }

  mask(text: string): string {
    if (this.byPrefix.size === 0) return text;
    let masked = '';
    let copied = 0;
    for (let index = 0; index + SHORTEST <= text.length; index++) {
      if (!this.firstCharacters.has(text.charCodeAt(index))) continue;
      for (const secret of this.byPrefix.get(text.slice(index, index + SHORTEST)) ?? []) {
        const end = endOf(secret, text, index);
        if (end <= copied || isPartOfName(secret, text, index)) continue;
        if (index >= copied) masked += text.slice(copied, index) + MASK;
        copied = end;
      }
    }
    return masked + text.slice(copied);
  }

  maskDiagnostic<T extends Diagnostic>(found: T): T {
    const related = found.related?.map((each) => ({ ...each, message: this.mask(each.message) }));
    // A template's errors quote it between backticks.
    const message = found.at && isConcealed(found.at) ? found.message.replace(/`.*`/s, MASK) : found.message;
    return { ...found, message: this.mask(message), fix: found.fix && this.mask(found.fix), related };
  }

  /** The outermost keys are the names of a result's fields, or of variables, and stay as they are. */
  maskValue(value: Value, isInner: boolean = false): Value {
    if (value === null || typeof value === 'boolean') return value;
    if (typeof value === 'string') return this.mask(value);
    if (Array.isArray(value)) return value.map((item) => this.maskValue(item, true));
    if (!isDict(value)) return String(value).length >= SHORTEST && this.texts.has(String(value)) ? MASK : value;
    const masked: Dict = {};
    for (const [key, item] of Object.entries(value))
      put(masked, isInner ? this.mask(key) : key, holdsSecret(key, item) ? MASK : this.maskValue(item, true));
    return masked;
  }
}

const MARKUP: Readonly<Record<string, string>> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&#34;', "'": '&#39;' };

/** What shows of the bytes in the base64 of a longer text, such as `user:password`, wherever in it they start. */
function insideBase64(bytes: Buffer): string[] {
  return [0, 1, 2].map((skip) => bytes.toString('base64', skip, bytes.length - ((bytes.length - skip) % 3)));
}

/** Its first characters, also as they are if a line is folded among them. */
function prefixesOf(spelling: string): string[] {
  const folds = [...spelling.slice(0, SHORTEST).matchAll(/ /g)].flatMap(({ index }) =>
    [0, 1, 2].map((indent) => `${spelling.slice(0, index)}\n${' '.repeat(indent)}${spelling.slice(index + 1)}`),
  );
  return [spelling, ...folds].map((form) => form.slice(0, SHORTEST));
}

/** YAML folds a long value at a space, and in double quotes puts a backslash on each side of the break. */
const FOLD = /(?: ?\\)?\r?\n[ \t]*(?:\\ )?/y;

/** Where a secret that starts at `index` ends, or 0 if it is not there. */
function endOf(secret: string, text: string, index: number): number {
  if (text.startsWith(secret, index)) return index + secret.length;
  let at = index;
  for (let place = 0; place < secret.length; place++) {
    FOLD.lastIndex = at;
    if (secret[place] === ' ' && FOLD.test(text)) at = FOLD.lastIndex;
    else if (secret[place] === text[at]) at++;
    else return 0;
  }
  return at;
}

/** The forms that a secret takes on its way to the screen: escaped, encoded, or line by line in a diff. */
function spellings(text: string): string[] {
  const whole = text.trim();
  const json = JSON.stringify(whole).slice(1, -1);
  const ascii = json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  const url = whole.replace(/[^\w.~-]+/g, (run) => encode(run).toString('hex').toUpperCase().replace(/../g, '%$&'));
  const lines = whole.includes('\n') ? whole.split('\n').map((line) => line.trim()) : [];
  return [
    whole,
    json,
    JSON.stringify(json).slice(1, -1),
    ascii,
    JSON.stringify(ascii).slice(1, -1),
    whole.replaceAll("'", "'\\''"),
    whole.replaceAll("'", `'"'"'`),
    whole.replaceAll("'", "''"),
    whole.replace(/[\\']/g, '\\$&'),
    encodeURIComponent(Buffer.from(whole).toString()),
    url,
    url.replaceAll('%2F', '/'),
    url.replaceAll('%20', '+'),
    whole.replace(/[&<>"']/g, (character) => MARKUP[character] ?? character),
    ...(whole.length >= 6 ? [encode(text).toString('base64')] : []),
    ...(whole.length >= 8 ? insideBase64(encode(whole)) : []),
    ...lines.filter((line) => line.length >= 8 && !line.startsWith('-----')),
  ];
}

/**
 * A password such as "example" or "1234" also turns up by chance, inside `api.example.test` or `512345`. Hiding it
 * there would mangle the output and show what the password is.
 */
function isPartOfName(secret: string, text: string, index: number): boolean {
  if (!/^(?:[a-z]{1,10}|\d{1,7})$/.test(secret)) return false;
  const before = text.slice(Math.max(0, index - 3), index);
  const after = text.slice(index + secret.length, index + secret.length + 2);
  // An escape such as \n, a colour code or an option such as -p comes before a word without being part of it.
  const joinedBefore = /(?:\w[.-]?|\/)$/.test(before) && !/(?:\\[nrt]|(?:^|\s)-\w|[[\d]m)$/.test(before);
  return joinedBefore || /^[./-]?\w/.test(after);
}
