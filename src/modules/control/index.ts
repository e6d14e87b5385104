import type { Module } from '../module.js';
import { addHost } from './add-host.js';
import { assert } from './assert.js';
import { debug } from './debug.js';
import { fail } from './fail.js';
import { groupBy } from './group-by.js';
import { includeVars } from './include-vars.js';
import { meta } from './meta.js';
import { pause } from './pause.js';
import { setFact } from './set-fact.js';
import { validateArgumentSpec } from './validate-argument-spec.js';
import { warn } from './warn.js';

export const controlModules: Module[] = [
  addHost,
  assert,
  debug,
  fail,
  groupBy,
  includeVars,
  meta,
  pause,
  setFact,
  validateArgumentSpec,
  warn,
];
