import { extname, join } from 'node:path';
import { type Dict, OMIT } from '../../document/value.js';
import { Derived } from '../../vars/deferred.js';
import { expandHome } from '../../vars/extra-vars.js';
import type { Definition, RawDict } from '../../vars/layer.js';
import { listFolder } from '../../vars/loader.js';
import { type Form, isBlank, listOf, mapping, registryHost, text, texts, truth } from './forms.js';
import { dictOf, type Section, type Text } from './manifest.js';

/** The entries of `registries`, one for each host. */
class Entries {
  private readonly byHost = new Map<string, RawDict>();

  of(written: string): RawDict {
    const host = registryHost(written);
    const found = this.byHost.get(host) ?? { host };
    this.byHost.set(host, found);
    return found;
  }

  insecure(written: string): void {
    this.of(written)[written.startsWith('https:') ? 'skip_verify' : 'plain_http'] = true;
  }

  definition(section: Section): Definition | undefined {
    return this.byHost.size > 0 ? { raw: [...this.byHost.values()], at: section.at } : undefined;
  }
}

const remoteMirrors: Form<Record<string, string>> = (value) => {
  const found = Object.entries(mapping(value) ?? {}).map(([host, each]) => [host, mapping(each)?.endpoint]);
  return found.length > 0 && found.every(([, url]) => typeof url === 'string') ? Object.fromEntries(found) : undefined;
};

/** From `spec.registry` of versions 1 to 3. */
export function registriesOf(registry: Section): Definition | undefined {
  const entries = new Entries();
  const mirrors = registry.texts('registryMirrors').map(({ text }) => text);
  if (mirrors.length > 0) entries.of('docker.io').mirrors = mirrors;
  for (const { text } of registry.texts('insecureRegistries')) entries.insecure(text);
  for (const [host, url] of Object.entries(registry.take('remoteMirrors', remoteMirrors)?.raw ?? {}))
    entries.of(host).mirrors = [url, ...(host === 'docker.io' ? mirrors : [])];
  const auths = registry.section('auths');
  for (const host of auths.keys()) {
    const auth = auths.section(host);
    const folder = auth.text('certsPath');
    const plain = auth.flag('plainHTTP');
    const settings = dictOf({
      username: auth.text('username'),
      password: auth.text('password'),
      plain_http: plain?.raw ? plain : undefined,
      skip_verify: auth.flag('skipTLSVerify'),
      ca_file: auth.text('caFile') ?? certificateIn(folder, '.crt'),
      client_cert_file: auth.text('certFile') ?? certificateIn(folder, '.cert'),
      client_key_file: auth.text('keyFile') ?? certificateIn(folder, '.key'),
    });
    Object.assign(entries.of(host), settings);
  }
  return entries.definition(registry);
}

/** `certsPath` is laid out like Docker's certs.d. It is listed only when a role asks, since few commands need it. */
function certificateIn(folder: Text | undefined, extension: string): Definition | undefined {
  if (!folder) return undefined;
  const path = expandHome(folder.text);
  const find = (): string => {
    const name = listFolder(path).find((each) => extname(each) === extension);
    return name === undefined ? OMIT : join(path, name);
  };
  return { raw: new Derived(join(path, `*${extension}`), folder.at, find), at: folder.at };
}

/** An item of `cri.registry.auths`. KubeKey verifies it only if told to. One that names files on the nodes has no entry. */
const login: Form<Dict> = (value) => {
  const {
    registry,
    repo,
    username = null,
    password = null,
    skip_tls_verify = true,
    plain_http = false,
    ...rest
  } = mapping(value) ?? {};
  const host = text(registry ?? repo ?? null);
  if (!host || !isBlank(rest)) return undefined;
  const [name, secret] = [text(username), text(password)];
  return {
    host: registryHost(host),
    ...(name && secret && { username: name, password: secret }),
    ...(truth(skip_tls_verify) && { skip_verify: true }),
    ...(truth(plain_http) && { plain_http: true }),
  };
};

/** From `cri.registry` and `image_registry.auth` of version 4. `own` is the registry of the cluster's images. */
export function registriesOf4(vars: Section, own: string | undefined): Definition | undefined {
  const entries = new Entries();
  const mirrors = vars.take('cri.registry.mirrors', texts, ['https://registry-1.docker.io']);
  if (mirrors) entries.of('docker.io').mirrors = mirrors.raw;
  for (const host of vars.take('cri.registry.insecure_registries', texts)?.raw ?? []) entries.insecure(host);
  if (own) {
    const auth = (key: string): Definition | undefined => vars.take(`image_registry.auth.${key}`, text);
    const isPlain = vars.take('image_registry.auth.plain_http', truth, false);
    // KubeKey verifies only the registry that it has set up itself.
    const skipsVerify = vars.take('image_registry.auth.skip_tls_verify', truth) ?? {
      raw: isBlank(vars.peek('image_registry', 'type')),
    };
    const settings = dictOf({
      username: auth('username'),
      password: auth('password'),
      plain_http: isPlain,
      skip_verify: skipsVerify.raw && !isPlain ? skipsVerify : undefined,
      ca_file: auth('ca_file'),
      client_cert_file: auth('cert_file'),
      client_key_file: auth('key_file'),
    });
    Object.assign(entries.of(own), settings);
  }
  for (const each of vars.take('cri.registry.auths', listOf(login))?.raw ?? [])
    Object.assign(entries.of(String(each.host)), each);
  return entries.definition(vars);
}
