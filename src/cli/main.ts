import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../playbook/bundled.js';
import { loadProgram } from './compiled.js';
import { start } from './start.js';

const { version } = JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8')) as { version: string };

await start(version, () => loadProgram(new URL('program.js', import.meta.url)));
