import type { Module } from '../../../modules/module.js';

export const addonsModules: readonly Module[] = [];
