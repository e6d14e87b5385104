import type { Module } from '../module.js';
import { command } from './command.js';
import { shell } from './shell.js';

export const commandModules: Module[] = [command, shell];
