#!/usr/bin/env node
import { existsSync } from 'node:fs';

const program = new URL('../dist/cli.js', import.meta.url);
// npm may be set to run no scripts, and an install from git then arrives unbuilt.
if (!existsSync(program)) (await import('../scripts/bundle.js')).bundle();
await import(program);
