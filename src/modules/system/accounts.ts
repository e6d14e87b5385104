import { type Script, sh } from '../../transport/script.js';
import { TaskFailure } from '../module.js';
import { nonEmptyLines } from './survey.js';

/** Prints one entry of passwd, group or shadow. Not every host has getent. */
export function entryQuestion(database: 'passwd' | 'group' | 'shadow', name: string): Script {
  if (!/^[^\s:,/-][^\n:,/]*$/.test(name)) throw new TaskFailure(`"${name}" is not the name of a user or group`);
  return sh`if command -v getent >/dev/null; then getent ${database} ${name}
else awk -F: -v name=${name} '$1 == name || $3 == name' ${`/etc/${database}`}; fi 2>/dev/null`;
}

export function entryFields(text: string): string[] | undefined {
  return nonEmptyLines(text)[0]?.split(':');
}

/** Each flag whose value is given, as words. A flag whose value is `true` stands alone. */
export function flags(given: Readonly<Record<string, string | number | boolean | undefined>>): string[] {
  return Object.entries(given).flatMap(([flag, value]) => {
    if (value === undefined || value === false) return [];
    return value === true ? [flag] : [flag, String(value)];
  });
}

/** Overrides of login.defs for useradd and groupadd. */
export function loginDefaults(given: Readonly<Record<string, string | number | undefined>>): string[] {
  return Object.entries(given).flatMap(([key, value]) => (value === undefined ? [] : ['-K', `${key}=${value}`]));
}
