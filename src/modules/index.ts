import { certificateModules } from './certificates/index.js';
import { commandModules } from './commands/index.js';
import { controlModules } from './control/index.js';
import { downwardApi } from './downward-api.js';
import { fileModules } from './files/index.js';
import type { Module } from './module.js';
import { systemModules } from './system/index.js';

export const builtinModules: readonly Module[] = [
  ...controlModules,
  ...commandModules,
  ...fileModules,
  ...systemModules,
  ...certificateModules,
  downwardApi,
];
