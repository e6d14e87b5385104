import type { Module } from '../../../modules/module.js';

export const imagesModules: readonly Module[] = [];
