import type { Module } from '../../../modules/module.js';

export const certificatesModules: readonly Module[] = [];
