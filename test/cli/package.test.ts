import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../src/playbook/bundled.js';
import { workspace } from '../support/cli.js';

test('the packed package runs unbuilt and builds nothing, and finds its playbooks from any folder', () => {
  const folder = workspace({ 'site/inventory.ini': '[kube_control_plane]\ncp1 ansible_host=192.0.2.11\n' });
  const run = (program: string, args: string[], cwd: string): string =>
    execFileSync(program, args, { cwd, encoding: 'utf8', stdio: 'pipe' });
  const pack = ['pack', '--ignore-scripts', '--silent', `--pack-destination=${folder}`];
  run('tar', ['-xzf', run('npm', pack, packageRoot).trim()], folder);

  const installed = join(folder, 'package');
  rmSync(join(installed, 'dist'), { recursive: true, force: true });
  const { dependencies, bin } = JSON.parse(readFileSync(join(installed, 'package.json'), 'utf8'));
  for (const name of Object.keys(dependencies)) {
    const link = join(installed, 'node_modules', name);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(join(packageRoot, 'node_modules', name), link);
  }

  const args = ['run', 'playbooks/add-node.yaml', '-i', 'inventory.ini', '--list-hosts', '--list-tasks'];
  const listed = run(process.execPath, [join(installed, bin.tsplay), ...args], join(folder, 'site'));
  expect(listed).toContain('cp1');
  expect(listed).toContain('Write config.toml');
  expect(existsSync(join(installed, 'dist'))).toBe(false);

  run(process.execPath, ['scripts/bundle.js'], installed);
  rmSync(join(installed, 'src'), { recursive: true });
  expect(run(process.execPath, [join(installed, bin.tsplay), ...args], join(folder, 'site'))).toBe(listed);
});
