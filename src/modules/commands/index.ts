import type { Module } from '../module.js';
import { asyncStatus } from './async-status.js';
import { command } from './command.js';
import { ping } from './ping.js';
import { raw } from './raw.js';
import { reboot } from './reboot.js';
import { script } from './script.js';
import { shell } from './shell.js';
import { waitFor } from './wait-for.js';
import { waitForConnection } from './wait-for-connection.js';

export const commandModules: Module[] = [
  asyncStatus,
  command,
  ping,
  raw,
  reboot,
  script,
  shell,
  waitForConnection,
  waitFor,
];
