import type { Module } from '../module.js';
import { apt } from './apt.js';
import { dnf } from './dnf.js';
import { hostname } from './hostname.js';
import { modprobe } from './modprobe.js';
import { mount } from './mount.js';
import { packageModule } from './package.js';
import { service } from './service.js';
import { setup } from './setup.js';
import { sysctl } from './sysctl.js';
import { systemd } from './systemd.js';

export const systemModules: Module[] = [
  apt,
  dnf,
  hostname,
  modprobe,
  mount,
  packageModule,
  service,
  setup,
  sysctl,
  systemd,
];
