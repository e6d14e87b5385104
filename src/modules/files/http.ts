import { type Dict, put } from '../../document/value.js';
import { toText } from '../../template/text.js';
import { type Script, sh } from '../../transport/script.js';
import type { Arguments } from '../arguments.js';
import { TaskFailure } from '../module.js';
import { hostPath } from './path.js';

/** What `get_url` and `uri` share. */
export const httpArguments = {
  url: { type: 'str', required: true, description: 'An http, https, ftp or file URL.' },
  url_username: { type: 'str', aliases: ['username', 'user'], description: 'The user to log in as.' },
  url_password: { type: 'str', secret: true, aliases: ['password'], description: 'The password of that user.' },
  force_basic_auth: { type: 'bool', default: false, description: 'Send the password without waiting to be asked.' },
  headers: { type: 'dict', description: 'More request headers.' },
  http_agent: { type: 'str', default: 'tsplay', description: 'The User-Agent header.' },
  validate_certs: { type: 'bool', default: true, description: "Check the server's certificate." },
  ca_path: { type: 'str', description: 'A PEM file on the host with the authorities to trust.' },
  client_cert: { type: 'str', description: 'A PEM certificate on the host to log in with.' },
  client_key: { type: 'str', description: 'Its key, if that is in another file.' },
  ciphers: { type: 'strings', description: 'The TLS ciphers to offer.' },
  use_proxy: { type: 'bool', default: true, description: 'Use the proxy that the environment names.' },
  use_netrc: { type: 'bool', default: true, description: 'Take a login from `~/.netrc`.' },
  decompress: { type: 'bool', default: true, description: 'Unpack an answer that the server compressed for transfer.' },
} as const;

export interface Request extends Partial<Arguments<typeof httpArguments>> {
  readonly url: string;
  /** Seconds without progress. */
  readonly timeout: number;
  readonly method?: string;
  readonly redirects?: boolean;
  readonly unix_socket?: string;
  /** Shell words: the file to send, and the file whose age makes the request conditional. */
  readonly bodyFile?: Script;
  readonly newerThan?: Script;
}

export interface Response {
  /** -1 if there was no answer. */
  readonly status: number;
  readonly reason: string;
  /** By lower-case name. */
  readonly headers: Readonly<Record<string, string>>;
  readonly cookies: Dict;
  readonly url?: string;
  readonly redirected: boolean;
}

/** The URL without its password, for messages. */
export function shownUrl(url: string): string {
  return url.replace(/^(\w+:\/\/[^/:@]*):[^/]*@/, '$1:********@');
}

/**
 * Saves the answer in the file that the shell word `output` names. Sets `$head` to what `parseResponse` reads and
 * `$status` to the HTTP status, which is -1 if the transfer failed. The URL, login and headers come from the
 * shell's own printf, through a pipe or a file without a name, so no process has them on its command line.
 */
export function requestScript(request: Request, output: Script): Script {
  const { url } = request;
  if (!/^(https?|ftp|file):\/\/[^\r\n\0]*$/i.test(url)) {
    throw new TaskFailure(`"${shownUrl(url)}" is not an http, https, ftp or file URL`);
  }
  if (/^file:/i.test(url)) {
    const path = url
      .replace(/^file:\/\/(localhost)?/i, '')
      .replace(/(%[\da-f]{2})+/gi, (codes) => Buffer.from(codes.replaceAll('%', ''), 'hex').toString());
    return sh`head= status=200; cat <${path} >${output} || status=-1`;
  }
  return sh`if command -v curl >/dev/null; then
${curl(request, output)}
elif command -v wget >/dev/null; then
${wget(request, output)}
else echo 'the host has neither curl nor wget' >&2; head= status=-1; fi`;
}

function headerLines({ headers = {} }: Request): string[] {
  return Object.entries(headers).map(([name, value]) => oneLine(`the header ${name}`, `${name}: ${toText(value)}`));
}

function oneLine(what: string, text: string): string {
  if (/[\r\n\0]/.test(text)) throw new TaskFailure(`${what} holds a line break`);
  return text;
}

function curl(request: Request, output: Script): Script {
  const { url, url_username: user, method = 'GET', timeout, bodyFile, newerThan } = request;
  const headers = headerLines(request);
  const asksEncoding = headers.some((header) => /^accept-encoding:/i.test(header));
  // Naming POST would make curl repeat it after a 303, which asks for a GET.
  const implied = method === 'HEAD' || method === (bodyFile ? 'POST' : 'GET');
  const settings: [string, string | number | boolean | undefined][] = [
    ['url', url.replaceAll(' ', '%20')],
    ['request', !implied && method],
    ['head', method === 'HEAD'],
    ['location', request.redirects ?? true],
    ['connect-timeout', timeout],
    ['speed-time', timeout],
    ['speed-limit', 1],
    ['user-agent', request.http_agent],
    ['user', !!user && `${user}:${request.url_password ?? ''}`],
    ['anyauth', !!user && !request.force_basic_auth],
    ['netrc-optional', !user && request.use_netrc],
    ['insecure', request.validate_certs === false],
    ['ciphers', request.ciphers?.join(':')],
    ['noproxy', request.use_proxy === false && '*'],
    ['compressed', request.decompress],
    ['header', request.decompress && !asksEncoding && 'Accept-Encoding: identity'],
    ...headers.map((header): [string, string] => ['header', header.replace(/^([^:]*): $/, '$1;')]),
  ];
  const config = settings.map(([name, value]) => {
    if (value === undefined || value === false) return '';
    return value === true ? `${name}\n` : `${name} = "${oneLine(name, String(value)).replace(/["\\]/g, '\\$&')}"\n`;
  });
  const files = [
    ['--cacert', request.ca_path],
    ['--cert', request.client_cert],
    ['--key', request.client_key],
    ['--unix-socket', request.unix_socket],
  ].flatMap(([option = '', path]) => (path ? [option, hostPath(path)] : []));
  return sh`head=$(printf %s ${config.join('')} | curl -q -K - -gsS -D - -o ${output} -w '%{url_effective} %{http_code}' ${files} ${
    bodyFile ? sh`--data-binary @${bodyFile}` : []
  } ${newerThan ? sh`-H "${modifiedSince(newerThan)}"` : []}) && status=\${head##* } || status=-1`;
}

function modifiedSince(file: Script): Script {
  return sh`If-Modified-Since: $(LC_ALL=C date -u -r ${file} '+%a, %d %b %Y %H:%M:%S GMT')`;
}

function wget(request: Request, output: Script): Script {
  const { url, url_username: user, method = 'GET', timeout, bodyFile, newerThan } = request;
  const refuse = (why: string): Script => sh`echo ${`install curl on the host: ${why}`} >&2; false`;
  const headers = headerLines(request);
  const settings = [
    ...headers.map((header) => `header = ${header}`),
    user &&
      `user = ${oneLine('url_username', user)}\npassword = ${oneLine('url_password', request.url_password ?? '')}`,
    request.force_basic_auth && 'auth_no_challenge = on',
    request.use_netrc === false && 'netrc = off',
    request.use_proxy === false && 'use_proxy = off',
    request.redirects === false && 'max_redirect = 0',
    request.ciphers && `ciphers = ${oneLine('ciphers', request.ciphers.join(':'))}`,
    'content_on_error = on\nhttp_keep_alive = off\ntries = 1\n',
  ];
  const shared = sh`-S -U ${request.http_agent ?? 'tsplay'} -O ${output} ${request.validate_certs === false ? ['--no-check-certificate'] : []} ${
    newerThan ? sh`--header "${modifiedSince(newerThan)}"` : []
  }`;
  const files = [
    ['--ca-certificate', request.ca_path],
    ['--certificate', request.client_cert],
    ['--private-key', request.client_key],
  ].flatMap(([option = '', path]) => (path ? [option, hostPath(path)] : []));
  const gnu = request.unix_socket
    ? refuse('wget cannot use a Unix socket')
    : sh`c=$(mktemp) && exec 4>"$c" && rm "$c" && printf %s ${settings.filter(Boolean).join('\n')} >&4 &&
printf '%s\n' ${url} | wget --config=/dev/fd/4 -i - -nv -T ${timeout} ${shared} ${files} ${method === 'GET' ? [] : ['--method', method]} ${bodyFile ? sh`--body-file ${bodyFile}` : []}`;
  const plain = !user && headers.length === 0 && !/^\w+:\/\/[^/]*@/.test(url) && files.length === 0;
  const simple =
    plain && method === 'GET' && !bodyFile && request.redirects !== false && !request.unix_socket && !request.ciphers;
  // Some builds of BusyBox's wget crash when given a timeout.
  let busybox = sh`wget -q ${shared} ${request.use_proxy === false ? ['-Y', 'off'] : []} ${url}`;
  if (!simple)
    busybox = refuse("BusyBox's wget makes only plain downloads, and would show a login or header to other users");
  else if (/^https:/i.test(url) && request.validate_certs !== false)
    busybox = refuse("BusyBox's wget may not check certificates");
  // Wget also fails on a status that is not a success. That is still an answer, unlike a download that broke off.
  return sh`head=$({ if wget --version >/dev/null 2>&1; then ${gnu}; else ${busybox}; fi; } 2>&1); rc=$?
status=$(printf '%s\n' "$head" | sed -n 's|^  HTTP/[0-9.]* \([0-9]*\).*|\1|p' | tail -n 1)
case $rc:$status in 0:) status=200;; 0:*|[68]:[345]??|1:30[4]|1:[45]??) ;; *) status=-1; printf '%s\n' "$head" | grep -v '^  ' >&2;; esac`;
}

export function parseResponse(status: string, head: string): Response {
  let headers: Record<string, string> = {};
  let [reason, redirected] = ['', false];
  const cookies: Dict = {};
  for (const line of head.split(/\r?\n/)) {
    const start = /^\s*HTTP\/[\d.]+ \d+ ?(.*)/.exec(line);
    if (start) [reason, redirected, headers] = [start[1] ?? '', redirected || 'location' in headers, {}];
    const [, written, value = ''] = /^\s*([\w-]+): (.*)/.exec(line) ?? [];
    if (!written) continue;
    const name = written.toLowerCase();
    put(headers, name, Object.hasOwn(headers, name) ? `${headers[name]}, ${value}` : value);
    const cookie = name === 'set-cookie' ? /^([^=;]+)=([^;]*)/.exec(value) : null;
    if (cookie) put(cookies, cookie[1] ?? '', cookie[2] ?? '');
  }
  return { status: Number(status), reason, headers, cookies, redirected, url: /^(\w+:\/\/\S*) \d+$/m.exec(head)?.[1] };
}

/** Ansible's words for an answer. `stderr` says why there was none. */
export function responseMessage({ status, reason, headers }: Response, stderr: Buffer): string {
  if (status < 0) return `Request failed: ${stderr.toString().trim()}`;
  return status >= 300 ? `HTTP Error ${status}: ${reason}` : `OK (${headers['content-length'] ?? 'unknown'} bytes)`;
}

/** Downloads to `output`, and ends the script with a message if that fails. */
export function downloadScript(request: Request, output: Script): Script {
  return sh`${requestScript(request, output)}
case $status in 2??) ;; -1) exit 1;; *) printf '%s answered with HTTP status %s\n' ${shownUrl(request.url)} "$status" >&2; exit 1;; esac`;
}
