// One HTTP request from a node. All that is secret travels on standard input, so no process list shows it.
import type { Host } from '../../modules/module.js';
import { sh } from '../../transport/script.js';
import type { Registry } from '../settings/registries.js';

export type Trust = Pick<Registry, 'ca' | 'client_cert' | 'client_key' | 'skip_verify'>;

export interface Request {
  readonly url: URL;
  readonly trust: Trust;
  readonly proxy?: string;
  readonly authorization?: string;
  /** Speak TLS 1.2 at most. */
  readonly olderTls?: boolean;
}

export type Reply =
  | { readonly kind: 'http'; readonly status: number; readonly challenges: readonly string[]; readonly body: string }
  /** `untrusted`: the server's certificate does not verify. `unwelcome`: the server wants another from the client. */
  | { readonly kind: 'untrusted' | 'unwelcome' | 'cut' | 'unreachable' | 'no curl'; readonly why: string };

const CONNECT_SECONDS = 10;
const TOTAL_SECONDS = 30;
const NO_CURL = 127;
const UNVERIFIED = [51, 60];
const CUT_OFF = [52, 55, 56];

/** The first three lines of input are files, which curl cannot take from a pipe. The rest is its config. */
const SCRIPT = sh`command -v curl >/dev/null || exit ${NO_CURL}
umask 077
folder=$(mktemp -d /dev/shm/tsplay.XXXXXX 2>/dev/null || mktemp -d) || exit 1
trap 'rm -rf "$folder"' EXIT
trap 'exit 1' HUP INT TERM
cd "$folder" || exit 1
for file in ca cert key; do IFS= read -r line; printf '%b' "$line" >$file; done
curl --disable --silent --show-error --globoff --http1.1 --proto =http,https --max-filesize 1000000 \
  --connect-timeout ${CONNECT_SECONDS} --max-time ${TOTAL_SECONDS} --dump-header head --output body \
  --write-out '%{http_code}\n' --config - || exit
grep -i '^www-authenticate:' head
echo
[ ! -f body ] || head -c 65536 body`;

export async function send(host: Pick<Host, 'run'>, request: Request): Promise<Reply> {
  const { rc, stdout, stderr } = await host.run(SCRIPT, { stdin: Buffer.from(inputOf(request)) });
  return replyOf(rc, stdout.toString(), stderr.toString());
}

function inputOf({ url, trust, proxy, authorization, olderTls }: Request): string {
  const escaped = (text: string): string => text.replaceAll('\\', '\\\\').replaceAll('\n', '\\n');
  const option = (name: string, value: string | undefined): string[] =>
    value ? [`${name} = "${escaped(value).replaceAll('"', '\\"')}"`] : [];
  // Go trusts a proxy that speaks TLS as it does the registry.
  const sides = proxy?.startsWith('https:') ? ['', 'proxy-'] : [''];
  return [
    ...[trust.ca, trust.client_cert, trust.client_key].map((pem) => escaped(`${pem}\n`)),
    ...option('url', url.href),
    ...sides.flatMap((side) => [
      ...option(`${side}cacert`, trust.ca && 'ca'),
      ...(trust.skip_verify ? [`${side}insecure`] : []),
    ]),
    ...option('cert', trust.client_cert && './cert'),
    ...option('key', trust.client_key && './key'),
    ...option('header', authorization && `Authorization: ${authorization}`),
    ...option('tls-max', olderTls ? '1.2' : ''),
    ...option('proxy', proxy),
    `noproxy = "${proxy ? '' : '*'}"`,
    '',
  ].join('\n');
}

export function replyOf(rc: number, stdout: string, stderr: string): Reply {
  if (rc === NO_CURL) return { kind: 'no curl', why: 'the host has no curl' };
  if (rc === 0) {
    const [status = '', ...lines] = stdout.split('\n');
    const end = lines.indexOf('');
    const body = lines.slice(end + 1).join('\n');
    // nginx finishes the handshake whatever the client shows, and refuses it in HTTP.
    const refusal = status === '400' && /No required SSL certificate was sent|The SSL certificate error/.exec(body);
    if (refusal) return { kind: 'unwelcome', why: refusal[0] };
    const challenges = lines.slice(0, end).map((line) => line.slice(line.indexOf(':') + 1).trim());
    return { kind: 'http', status: Number(status), challenges, body };
  }
  const why = (stderr.trim().split('\n')[0] ?? '').replace(/^curl: \(\d+\) /, '') || `curl exited with status ${rc}`;
  if (UNVERIFIED.includes(rc)) return { kind: 'untrusted', why };
  const alert = /alert (bad certificate|unknown ca|certificate \w+|unsupported certificate)/i.exec(why);
  if (alert) return { kind: 'unwelcome', why: `TLS ${alert[0]}` };
  return { kind: CUT_OFF.includes(rc) || /getpeername|reset by peer/.test(why) ? 'cut' : 'unreachable', why };
}
