import type { Module } from '../module.js';

export const systemModules: Module[] = [];
