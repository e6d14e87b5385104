import type { Module } from '../../../modules/module.js';

export const endpointModules: readonly Module[] = [];
