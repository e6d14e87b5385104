import { type Diagnostic, InputError, type Position, Problems } from '../../document/diagnostic.js';
import type { Node } from '../../document/node.js';
import { parseYaml } from '../../document/yaml.js';
import type { Scope } from '../../template/template.js';
import type { HostScope, Names, Sourced } from '../../vars/resolver.js';
import { otherNamesOf } from '../foreign/translate.js';
import { type Fault, type Path, pathText } from './shape.js';

/** The origin of the variables that hold the table's defaults. */
export const DEFAULTS_ORIGIN = 'default of the setting';

/** A variable as the user wrote it, if they did. */
export function definitionOf(name: string, scope: Scope): Sourced | undefined {
  const [winner] = 'definitions' in scope ? (scope as HostScope).definitions(name) : [];
  return winner?.origin === DEFAULTS_ORIGIN ? undefined : winner;
}

/** Those of the names that something other than the table's defaults sets. */
export function setAmong(names: Names, scope: Scope): string[] {
  return 'setAmong' in scope
    ? [...(scope as HostScope).setAmong(names, DEFAULTS_ORIGIN)]
    : [...scope.names()].filter((name) => names.has(name));
}

export function declaredAt(name: string, scope: Scope): Position | undefined {
  return definitionOf(name, scope)?.at;
}

/** A fault under the name that the user wrote, at the line of the part that is wrong. */
export function diagnose({ path, message, fix }: Fault, scope: Scope): Diagnostic {
  const [name, ...inside] = path;
  const names = [String(name), ...otherNamesOf(String(name))];
  const written = names.find((each) => declaredAt(each, scope)) ?? String(name);
  const at = declaredAt(written, scope);
  return {
    severity: 'error',
    message: `${pathText([written, ...inside])} ${message}`,
    at: at && inside.length > 0 ? (partAt(at, inside, scope) ?? at) : at,
    fix,
  };
}

/** Variables keep only the place of their name, so the file is read again for the place of a part. */
function partAt(at: Position, path: Path, scope: Scope): Position | undefined {
  let documents: Node[];
  try {
    documents = parseYaml(scope.readFile(at.file), at.file, new Problems());
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
  let node = documents.flatMap((document) => valuesAt(document, at))[0];
  let found: Position | undefined;
  for (const part of path) {
    const entry = node?.kind === 'map' ? node.entries.get(String(part)) : undefined;
    node = node?.kind === 'list' ? node.items[Number(part)] : entry?.value;
    found = entry?.keyAt ?? node?.at ?? found;
  }
  return found;
}

function valuesAt(node: Node, at: Position, seen: Set<Node> = new Set()): Node[] {
  if (node.kind === 'scalar' || seen.has(node)) return [];
  seen.add(node);
  if (node.kind === 'list') return node.items.flatMap((item) => valuesAt(item, at, seen));
  return [...node.entries.values()].flatMap(({ keyAt, value }) =>
    keyAt.line === at.line && keyAt.column === at.column ? [value] : valuesAt(value, at, seen),
  );
}
