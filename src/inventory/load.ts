import { dirname, extname, join, resolve } from 'node:path';
import { inputError } from '../document/diagnostic.js';
import type { Node } from '../document/node.js';
import type { Dict } from '../document/value.js';
import { toValue } from '../document/yaml.js';
import type { Dialect } from '../template/template.js';
import { type Loader, listFolder, statPath } from '../vars/loader.js';
import { isProgram } from '../vars/program.js';
import { ClusterFiles, isManifest } from './foreign/cluster-file.js';
import { implyKubesprayGroups } from './foreign/kubespray-groups.js';
import { declareHosts } from './host-names.js';
import { readIni } from './ini.js';
import type { InventoryPlugins, Reading } from './reader.js';
import { readListing, readScript } from './script.js';
import { HostTable } from './table.js';
import { varsFolder } from './vars-folder.js';
import { readYamlInventory } from './yaml.js';

export interface InventoryOptions {
  /** Files, folders, programs, and lists of hosts such as `a,b,`. Later ones win. */
  readonly sources: readonly string[];
  readonly playbookDir?: string;
  readonly loader: Loader;
  readonly dialect: Dialect;
  /** Further names to pass over in an inventory folder. */
  readonly ignore?: readonly RegExp[];
  readonly plugins?: InventoryPlugins;
  readonly validGroupNames?: boolean;
}

interface AnyReading extends Reading {
  readonly clusterFiles: ClusterFiles;
}

export const NO_INVENTORY_AT = 'there is no inventory at';

/** Kubespray writes `credentials` and `artifacts` into its inventory folder, and keeps kubeadm `patches` there. */
const NOT_INVENTORY =
  /^(?:group_vars|host_vars|vars_plugins|credentials|artifacts|patches)$|\.(?:py[co]|swp|bak|rpm|md|txt|rst|orig|cfg|retry)$/;
const MAX_FOLDER_DEPTH = 20;

/** Reads every source. Problems are recorded with the loader's, and what could be read is returned. */
export function loadInventory({
  sources,
  playbookDir,
  loader,
  dialect,
  ignore = [],
  plugins,
  validGroupNames,
}: InventoryOptions): HostTable {
  const table = new HostTable(sources, validGroupNames);
  const plain: Reading = { table, loader, dialect, plugins, earlier: [] };
  const reading: AnyReading = { ...plain, clusterFiles: new ClusterFiles(plain) };
  const { problems } = loader;
  const folders = new Map<string, { folder: string; place: string }>();
  const addFolder = (folder: string, place: string): void => {
    const same = folders.get(resolve(folder));
    folders.delete(resolve(folder));
    folders.set(resolve(folder), same ?? { folder, place });
  };
  for (const source of sources) {
    problems.attempt(() => {
      const found = statPath(source);
      if (!found && source.includes(',')) return readHostList(source, reading);
      if (!found) {
        const fix = `To name one host instead of a file, end it with a comma: -i ${source},`;
        throw inputError(
          `${NO_INVENTORY_AT} ${source}`,
          undefined,
          /\/|\.(?:ya?ml|ini)$/.test(source) ? undefined : fix,
        );
      }
      addFolder(found.isDirectory() ? source : dirname(source), '');
      readPath(source, reading, [NOT_INVENTORY, ...ignore], 0);
    });
  }
  reading.clusterFiles.finish();
  if (playbookDir !== undefined) addFolder(playbookDir, ' beside the playbook');
  problems.attempt(() => {
    for (const { folder, place } of folders.values())
      table.varsFolders.push(varsFolder(folder, place, loader, dialect));
    implyKubesprayGroups(table);
  });
  table.settle();
  if (sources.length > 0 && table.hosts().length === 0 && !problems.failed)
    problems.warn(`there are no hosts in ${sources.join(', ')}`);
  problems.attempt(() => {
    // Read now, so that a broken file is reported before any host is touched.
    for (const host of [...table.hosts(), 'localhost']) table.layers(host);
    for (const group of table.groups().keys()) for (const read of table.varsFolders) read('group_vars', group);
  });
  return table;
}

function readHostList(list: string, { table, earlier }: Reading): void {
  earlier.push(list);
  for (const { 0: entry, index } of list.matchAll(/[^,\s]+/g)) {
    declareHosts(table, entry, 'ungrouped', { file: '<-i>', line: 1, column: index + 1 });
  }
}

function readPath(path: string, reading: AnyReading, ignore: readonly RegExp[], depth: number): void {
  if (!statPath(path)?.isDirectory()) {
    reading.loader.problems.attempt(() => readFile(path, reading));
    reading.earlier.push(path);
    return;
  }
  if (depth > MAX_FOLDER_DEPTH) throw inputError(`${path} is more than ${MAX_FOLDER_DEPTH} folders deep`);
  for (const name of listFolder(path)) {
    if (!ignore.some((pattern) => pattern.test(name))) readPath(join(path, name), reading, ignore, depth + 1);
  }
}

function readFile(file: string, reading: AnyReading): void {
  if (isProgram(file)) {
    readScript(file, reading);
    return;
  }
  const text = reading.loader.source(file);
  const at = { file, line: 1, column: 1 };
  if (/^#!(?!.*(?:ansible|tsplay))/.test(text))
    throw inputError('this inventory program is not executable', at, `Run: chmod +x ${file}`);
  if (/^\s*```/.test(text))
    throw inputError('this is a Markdown code fence', at, 'Remove the lines that start with ```.');
  if (extname(file) === '.toml') throw inputError('tsplay does not read TOML inventories', at, 'Use YAML or INI.');
  if (!isYaml(file, text)) readIni(text, file, reading);
  else readDocuments(reading.loader.documents(text, file) ?? [], file, reading);
}

/** The first line that says anything decides. Only where that could be either does the extension. */
function isYaml(file: string, text: string): boolean {
  const first = /^[ \t]*([^\s#;].*)/m.exec(text)?.[1] ?? '';
  if (/^(?:---|%YAML|\{|- |[^\s=[]+ ?:(?:\s|$)|apiVersion:)/.test(first)) return true;
  return ['.yaml', '.yml', '.json'].includes(extname(file)) && !/^\[[\w:.-]+\]/.test(first);
}

function readDocuments(documents: readonly Node[], file: string, reading: AnyReading): void {
  if (documents.some(isManifest)) {
    reading.clusterFiles.read(documents);
    return;
  }
  for (const document of documents) {
    const entries = document.kind === 'map' ? document.entries : undefined;
    const plugin = entries?.get('plugin')?.value;
    if (reading.plugins && plugin?.kind === 'scalar' && typeof plugin.value === 'string') {
      const usesVarsPlugins = entries?.has('use_vars_plugins') ?? false;
      const source = { file, plugin: plugin.value, at: plugin.at, earlier: reading.earlier, usesVarsPlugins };
      readListing(reading.plugins.listInventory(source), file, { ...reading, dialect: 'jinja' });
    } else if (entries?.has('_meta')) readListing(toValue(document) as Dict, file, reading);
    else readYamlInventory(document, reading);
  }
}
