import type { Module } from '../module.js';
import { certificate } from './certificate.js';

export const certificateModules: Module[] = [certificate];
