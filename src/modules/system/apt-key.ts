import { sh } from '../../transport/script.js';
import { shownUrl } from '../files/http.js';
import { planRemove, planWrite } from '../files/write.js';
import { type Context, defineModule, type Plan, TaskFailure } from '../module.js';
import { readSource } from './download.js';
import { armored, hasId, keyId, type PublicKey, readKeys, requireKeys } from './openpgp.js';
import { inOrder } from './steps.js';

const FOLDER = '/etc/apt/trusted.gpg.d';

interface Keyring {
  readonly path: string;
  readonly keys: readonly PublicKey[];
  /** Set if it holds something that is not a list of keys, which must not be overwritten. */
  readonly foreign?: boolean;
}

async function readKeyrings(context: Context, keyring: string | undefined): Promise<Keyring[]> {
  const files = keyring ? sh`${keyring}` : sh`/etc/apt/trusted.gpg ${FOLDER}/*.gpg ${FOLDER}/*.asc`;
  const output = await context.probe(
    sh`for file in ${files}; do [ ! -f "$file" ] || { printf '%s\000' "$file"; base64 <"$file"; printf '\000'; }; done`,
  );
  return [...output.stdout.toString().matchAll(/([^\0]*)\0([^\0]*)\0/g)].map(([, path = '', text = '']) => {
    const keys = readKeys(Buffer.from(text, 'base64'));
    return { path, keys, foreign: keys.length === 0 && text.trim() !== '' };
  });
}

function planKeyring(context: Context, { path, keys, foreign }: Keyring): Promise<Plan> {
  if (foreign) throw new TaskFailure(`${path} is not a keyring that apt can read`);
  if (keys.length === 0) return planRemove(context, path);
  const bytes = Buffer.concat(keys.map((key) => key.bytes));
  return planWrite(context, { path, mode: '0644', follow: true }, path.endsWith('.asc') ? armored(bytes) : bytes);
}

function keyserverUrl(server: string, id: string): string {
  const base = server
    .replace(/^hkps:/, 'https:')
    .replace(/^(?:hkp:\/\/)?([\w.-]+)(:\d+)?\/?$/, (_, host, port = ':11371') => `http://${host}${port}`);
  return `${base.replace(/\/$/, '')}/pks/lookup?op=get&options=mr&search=0x${id}`;
}

function shortIds(keys: readonly PublicKey[]): string[] {
  return keys.flatMap((key) => key.fingerprints.map((fingerprint) => fingerprint.slice(-16)));
}

export const aptKey = defineModule({
  name: 'apt_key',
  description: `Adds or removes a key that apt trusts. The host needs neither apt-key nor gpg. A new key gets a file of its own in ${FOLDER}.`,
  example: 'apt_key: { url: "https://packages.example.test/key.asc", keyring: /etc/apt/keyrings/example.gpg }',
  args: {
    id: {
      type: 'str',
      description:
        "The key's id or fingerprint. With it, a key that is there is not fetched, and a wrong one is refused.",
    },
    data: { type: 'str', description: 'The key as text.' },
    file: { type: 'str', description: 'A key file on the host.' },
    url: { type: 'str', description: 'Where the host fetches the key.' },
    keyserver: { type: 'str', description: 'A key server that the host asks for `id`.' },
    keyring: { type: 'str', description: 'The one keyring to look in and add to.' },
    state: { type: 'str', default: 'present', choices: ['present', 'absent'], description: 'Whether it is trusted.' },
    validate_certs: { type: 'bool', default: true, description: "Check the server's certificate." },
  },
  oneOf: [['id', 'data', 'file', 'url']],
  exclusive: [['data', 'file', 'url', 'keyserver']],
  async plan(args, context) {
    const wanted = args.id === undefined ? undefined : keyId(args.id);
    if (args.id !== undefined && !wanted) throw new TaskFailure(`"${args.id}" is not a key's id or fingerprint`);
    const source = args.file ?? args.url ?? (args.keyserver && wanted && keyserverUrl(args.keyserver, wanted));
    const obtain = async (): Promise<PublicKey[]> => {
      if (args.data !== undefined) return requireKeys(Buffer.from(args.data), '"data"');
      if (!source) throw new TaskFailure(`apt_key needs "data", "file", "url" or "keyserver" to add the key ${wanted}`);
      return requireKeys(await readSource(context, source, args.validate_certs), shownUrl(source));
    };
    const [keyrings, early] = await Promise.all([readKeyrings(context, args.keyring), wanted ? undefined : obtain()]);
    const trusted = keyrings.flatMap((keyring) => keyring.keys);
    const ids = wanted ? [wanted] : (early ?? []).map((key) => key.fingerprints[0] ?? '');
    const id = wanted ?? ids[0]?.slice(-16) ?? '';
    const result = { id, key_id: id, fp: id.slice(-16), short_id: id.slice(-8), before: shortIds(trusted) };
    const isNamed = (key: PublicKey): boolean => ids.some((one) => hasId(key, one));

    if (args.state === 'absent') {
      const touched = keyrings.filter(({ keys }) => keys.some(isNamed));
      const plans = touched.map(({ path, keys }) =>
        planKeyring(context, { path, keys: keys.filter((key) => !isNamed(key)) }),
      );
      return inOrder(
        { ...result, after: shortIds(trusted.filter((key) => !isNamed(key))) },
        ...(await Promise.all(plans)),
      );
    }
    const missing = ids.filter((one) => !trusted.some((key) => hasId(key, one)));
    if (missing.length === 0) return { result: { ...result, changed: false } };
    const offered = early ?? (await obtain());
    const added = offered.filter((key) => missing.some((one) => hasId(key, one)));
    if (added.length === 0) throw new TaskFailure(`the key is ${shortIds(offered).join(', ')}, not ${id}`);
    const path = args.keyring ?? `${FOLDER}/${shortIds(added)[0]}.gpg`;
    const old = keyrings.find((keyring) => keyring.path === path);
    const plan = await planKeyring(context, { ...old, path, keys: [...(old?.keys ?? []), ...added] });
    return inOrder({ ...result, after: shortIds([...trusted, ...added]) }, plan);
  },
});
