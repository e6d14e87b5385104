import type { Module } from '../../../modules/module.js';

export const patchModules: readonly Module[] = [];
