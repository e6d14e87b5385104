import type { Module } from '../../../modules/module.js';

export const backupModules: readonly Module[] = [];
