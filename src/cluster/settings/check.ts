import type { Diagnostic } from '../../document/diagnostic.js';
import type { Variables } from '../../modules/traits.js';
import type { Scope } from '../../template/template.js';
import { isKubesprays, unheededIn } from '../foreign/unheeded.js';
import { declaredAt, setAmong } from './diagnose.js';
import { settingMeant } from './near-miss.js';
import { settingFaults } from './read.js';
import type { Entries, Group } from './setting.js';
import { TABLE } from './table.js';

type VariableCheck = (scope: Scope, among: Variables) => Diagnostic[];

/**
 * The `checkVariables` of a module that reads this group: its faults, warnings for names that nearly are its own, and
 * other tools' settings that have no effect.
 */
export function checking<E extends Entries>(group: Group<E>): VariableCheck {
  const names = Object.keys(group.settings);
  const meant = new Map<string, string | undefined>();
  const slips = {
    has(name: string): boolean {
      if (!meant.has(name)) meant.set(name, isKubesprays(name) ? undefined : settingMeant(name, names));
      return meant.get(name) !== undefined;
    },
  };
  const nearMisses: VariableCheck = (scope, { isRead }) =>
    setAmong(slips, scope).flatMap((name) => {
      const setting = meant.get(name);
      const at = setting && !isRead(name) && declaredAt(name, scope);
      const message = `"${name}" is not a setting, and nothing reads it`;
      return at ? [{ severity: 'warning', message, at, fix: `Did you mean "${setting}"?` }] : [];
    });
  return (scope, among) => {
    among.passOver(unheededIn(scope, TABLE, among));
    return [...settingFaults(group, scope, among.complete), ...nearMisses(scope, among)];
  };
}
