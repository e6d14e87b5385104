import type { Module } from '../module.js';

export const fileModules: Module[] = [];
