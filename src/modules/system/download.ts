import { lines, sh } from '../../transport/script.js';
import { downloadScript, shownUrl } from '../files/http.js';
import { hostPath } from '../files/path.js';
import { type Context, type Host, succeeded } from '../module.js';
import { perform } from './steps.js';

export function isUrl(text: string): boolean {
  return /^(https?|ftp|file):\/\//.test(text);
}

/** Has the host fetch something small, such as a key, and returns it. */
export async function fetchBytes(context: Context, url: string, validateCerts: boolean = true): Promise<Buffer> {
  const temporary = sh`file=$(mktemp) || exit; trap 'rm -f "$file"' EXIT; trap 'exit 143' TERM HUP PIPE`;
  const download = downloadScript({ url, timeout: 30, validate_certs: validateCerts }, sh`"$file"`);
  const output = await context.probe(lines(temporary, download, sh`cat "$file"`));
  return succeeded(output, `fetch ${shownUrl(url)}`).stdout;
}

/** Has the host fetch `url` into a new temporary folder. */
export async function fetchTo(
  host: Host,
  url: string,
  name: string,
): Promise<{ file: string; remove(): Promise<unknown> }> {
  const script = sh`folder=$(mktemp -d) || exit
trap 'rm -rf "$folder"' EXIT; trap 'exit 143' TERM HUP PIPE
${downloadScript({ url, timeout: 30 }, sh`"$folder"/${name}`)}
trap - EXIT; printf %s "$folder"`;
  const folder = (await perform(host, script, `fetch ${shownUrl(url)}`)).stdout.toString();
  return { file: `${folder}/${name}`, remove: () => host.run(sh`rm -rf -- ${folder}`) };
}

/** What is at a URL or in a small file on the host. */
export async function readSource(context: Context, source: string, validateCerts: boolean): Promise<Buffer> {
  if (isUrl(source)) return fetchBytes(context, source, validateCerts);
  return succeeded(await context.probe(sh`cat ${hostPath(source)}`), `read ${source}`).stdout;
}
