// containerd's config as it is written: the main file, its imports, and the registries' folders.
import { posix } from 'node:path';
import type { Dict } from '../../document/value.js';
import { type Script, sh } from '../../transport/script.js';
import { importsOf, withImports } from '../containerd/imports.js';
import { registryTable } from '../containerd/keys.js';
import { inlineRoutes, type Route, routesInFolders } from '../containerd/routes.js';
import { textsAt, tomlIn } from '../containerd/toml.js';
import { CERTS_DIR, CONTAINERD_CONFIG, CONTAINERD_DROP_IN, DROP_IN_DIR, HOST_PATHS } from '../host-paths.js';
import { type Answers, contents, contentsIn, linesOf } from './answers.js';

export interface ConfigFiles {
  /** The config that the unit names. */
  readonly configPath: string;
  /** By path: that config, what it imports, conf.d, each hosts.toml, and tsplay's files for the unit. */
  readonly texts: ReadonlyMap<string, string>;
  /** Those that may be imported and are TOML. */
  readonly importable: ReadonlyMap<string, Dict>;
  /** The config with its imports, without defaults. Null if it is not TOML. */
  readonly config: Dict | null;
  /** The folders in which containerd looks for a registry's files. Empty if it reads them from config.toml. */
  readonly roots: readonly string[];
  /** By the registry's host. */
  readonly routes: ReadonlyMap<string, Route>;
  /** The CAs and client certificates that the routes name. Private keys stay on the host. */
  readonly certificates: ReadonlyMap<string, string>;
  /** Those of the config and its imports that were changed after the process started. */
  readonly editedSinceStart: readonly string[];
}

export type FileQuestion = 'configs' | 'edited' | 'hostsFiles' | 'looseFiles' | 'certificates';

/** They read $pid, $unit, $named and $dump, which earlier questions set. The lists in them have one path on each line. */
export const FILE_QUESTIONS: Record<FileQuestion, Script> = {
  configs: sh`newline='
'
imported=$(IFS=$newline; for path in $(printf '%s\n' "$dump" | sed -n 's/^imports = \[\(.*\)\]$/\1/p' | tr , '\n' | sed "s/^ *[\"']//; s/.\$//"); do
  case $path in /*) echo "$path" ;; *) printf '%s\n' "\${named%/*}"/$path ;; esac
done)
(IFS=$newline; ${contents(sh`"$named" $imported ${DROP_IN_DIR}/*.toml ${CONTAINERD_DROP_IN} ${HOST_PATHS.containerd_proxy}`)})`,
  edited: sh`[ -z "$pid" ] || (IFS=$newline
  started=$(date -u -d "$(printf '%s\n' "$unit" | sed -n 's/^ExecMainStartTimestamp=//p')" +%s) || exit
  for path in "$named" ${DROP_IN_DIR} $imported; do [ ! -e "$path" ] || [ "$(stat -L -c %Y "$path")" -le "$started" ] || echo "$path"; done)`,
  hostsFiles: sh`roots=$({ echo ${CERTS_DIR}; printf '%s\n' "$dump" | sed -n "s/^ *config_path = [\"']\(\/.*\).\$/\1/p" | tr : '\n'; } | sort -u)
hosts=$(IFS=$newline; for root in $roots; do printf '%s\n' "$root"/*/hosts.toml; done)
(IFS=$newline; ${contents(sh`$hosts`)})`,
  looseFiles: sh`loose=$(IFS=$newline; for root in $roots; do for path in "$root"/*/*; do
  case $path in */tsplay-*) ;; *.crt | *.cert | *.key) echo "$path" ;; esac
done; done) && printf '%s\n' "$loose"`,
  // Any word in quotes may name one.
  certificates: sh`(IFS=$newline
quoted() { tr "'" '"' | sed -n 's/^[^"]*"//p' | tr '"' '\n' | grep '^[/.[:alnum:]]'; }
candidates=$(printf '%s\n' "$loose"; printf '%s\n' "$dump" | grep -E '^ *(ca|cert)_file = ..[^"]' | quoted
  for file in $hosts; do [ ! -f "$file" ] || quoted <"$file" | while read -r word; do
    case $word in /*) echo "$word" ;; *) echo "\${file%/*}/$word" ;; esac
  done; done)
set -f
for path in $candidates; do
  [ ! -f "$path" ] || printf '%s\t%s\n' "$path" "$(sed -n '/-----BEGIN CERTIFICATE/,/-----END CERTIFICATE/p' "$path" | base64 -w 0)"
done)`,
};

/** `dump` is containerd's own account of its config, if it gave one. */
export function readConfigFiles(
  answers: Answers<FileQuestion>,
  configPath: string,
  dump: Dict | null,
  is1x: boolean,
): ConfigFiles {
  const normal = (files: Map<string, string>): Map<string, string> =>
    new Map([...files].map(([path, text]) => [posix.normalize(path), text]));
  const configs = normal(contentsIn(answers.configs, CONTAINERD_CONFIG));
  const hostsFiles = normal(contentsIn(answers.hostsFiles, CERTS_DIR));
  const tables = new Map(
    [...configs].flatMap(([path, text]) => {
      const table = tomlIn(text);
      return typeof table === 'string' ? [] : [[path, table] as const];
    }),
  );
  const main = configs.has(configPath) ? tables.get(configPath) : {};
  const imports = importsOf(configPath, main ?? {}, tables);
  const config = main ? withImports(main, imports, is1x) : null;
  const roots = textsAt(registryTable(dump ?? config ?? {}), 'config_path')
    .flatMap((list) => list.split(':'))
    .filter(Boolean)
    .map((root) => posix.resolve('/', root));
  const loose = linesOf(answers.looseFiles, CERTS_DIR).map((path) => posix.normalize(path));
  // The folder's own time tells of a file that is gone.
  const readsFolder = textsAt(main, 'imports').some((pattern) => pattern.startsWith(`${DROP_IN_DIR}/*`));
  const inUse = [configPath, ...imports.map(({ path }) => path), ...(readsFolder ? [DROP_IN_DIR] : [])];
  return {
    configPath,
    texts: new Map([...configs, ...hostsFiles]),
    importable: tables,
    config,
    roots,
    routes: roots.length > 0 ? routesInFolders(roots, hostsFiles, loose) : inlineRoutes(registryTable(config ?? {})),
    certificates: normal(contentsIn(answers.certificates, "the registries' certificates")),
    editedSinceStart: linesOf(answers.edited, 'when containerd started').filter((path) => inUse.includes(path)),
  };
}
