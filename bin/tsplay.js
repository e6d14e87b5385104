#!/usr/bin/env node
import { existsSync, readFileSync } from 'node:fs';

const inPackage = (path) => new URL(`../${path}`, import.meta.url);

if (existsSync(inPackage('dist/cli.js'))) await import(inPackage('dist/cli.js'));
else {
  // An install from git arrives unbuilt if npm is set to run no scripts. It runs from its source, which starts slowly.
  (await import('tsx/esm/api')).register({ tsconfig: false });
  const { main } = await import(inPackage('src/cli/program.ts'));
  await main(JSON.parse(readFileSync(inPackage('package.json'), 'utf8')).version);
}
