import type { Module } from '../../../modules/module.js';

export const resetModules: readonly Module[] = [];
