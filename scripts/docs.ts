// Writes the pages that are made from the source: npm run docs
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createProgram } from '../src/cli/program.js';
import { otherToolsReference } from '../src/cluster/foreign/reference.js';
import { settingsReference } from '../src/cluster/settings/reference.js';
import { SECTIONS } from '../src/cluster/settings/table.js';
import { drawingOf } from '../src/graph/draw/drawing.js';
import { drawSvg } from '../src/graph/draw/svg.js';
import { load } from '../src/load/prepare.js';
import { builtinModules } from '../src/modules/index.js';
import { packageRoot } from '../src/playbook/bundled.js';
import { commandReference } from '../src/reference/commands.js';
import { moduleReference } from '../src/reference/modules.js';

writeFileSync(join(packageRoot, 'docs/commands.md'), commandReference(createProgram('')));
writeFileSync(join(packageRoot, 'docs/modules.md'), moduleReference(builtinModules));
writeFileSync(join(packageRoot, 'docs/settings.md'), settingsReference(SECTIONS));
writeFileSync(join(packageRoot, 'docs/other-tools.md'), otherToolsReference());

const { playbook, resolver } = await load({ playbook: join(packageRoot, 'playbooks/add-node.yaml') });
resolver.loader.problems.throwIfFailed();
writeFileSync(join(packageRoot, 'docs/add-node.svg'), await drawSvg(drawingOf(playbook.plays, { rolesOnly: true })));
