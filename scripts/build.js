// Builds dist/: the bundled program, and the type declarations of its API.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { installDependencies } from './install.js';

installDependencies();
(await import('./bundle.js')).bundle();
const declarations = ['--declaration', '--emitDeclarationOnly', '--noCheck', '--outDir', 'dist/types'];
execFileSync('npx', ['tsc', ...declarations], {
  cwd: fileURLToPath(new URL('..', import.meta.url)),
  stdio: ['ignore', 2, 2],
});
