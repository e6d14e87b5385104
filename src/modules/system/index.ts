import type { Module } from '../module.js';
import { setup } from './setup.js';

export const systemModules: Module[] = [setup];
