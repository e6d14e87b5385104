import { existsSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { playOf } from '../support/play.js';
import { content } from './content.js';

const SHOW = '- debug: { msg: "{{ hostvars.h2.colour | default(0) }} {{ hostvars.h2.passing | default(0) }}" }';

async function cached() {
  const project = content(
    playOf('- set_fact: { colour: red, cacheable: true }\n- set_fact: { passing: 1 }'),
    {
      'ansible.cfg':
        '[defaults]\nfact_caching = jsonfile\nfact_caching_connection = cache\nfact_caching_timeout = 600\n',
      'cache/h2': "Ansible's",
      'show.yaml': playOf(SHOW),
      'clear.yaml': playOf('- meta: clear_facts'),
      'handlebars.yaml': playOf('- debug: { var: colour }', 'templating: handlebars'),
    },
    2,
  );
  expect((await project.run()).code).toBe(0);
  const show = (...flags: string[]) => project.run(['--limit', 'h1', ...flags], {}, 'show.yaml');
  const seen = async (...flags: string[]) => (await show(...flags)).tasks[0].result.msg;
  return { ...project, show, seen, file: join(project.cwd, 'cache/tsplay-h2.json') };
}

test('a later run sees the facts of a host outside its limit, until they are too old', async () => {
  const { cwd, seen, file } = await cached();
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const age = (seconds: number) => utimesSync(file, new Date(), Date.now() / 1000 - seconds);
  age(300);
  const { mtimeMs } = statSync(file);
  expect(await seen()).toBe('red 0');
  expect(statSync(file).mtimeMs).toBe(mtimeMs);
  age(700);
  expect(await seen()).toBe('0 0');
  expect(readFileSync(join(cwd, 'cache/h2'), 'utf8')).toBe("Ansible's");
});

test('--flush-cache and clear_facts forget them', async () => {
  const flushed = await cached();
  expect([await flushed.seen('--flush-cache'), await flushed.seen()]).toEqual(['0 0', '0 0']);
  const cleared = await cached();
  await cleared.run([], {}, 'clear.yaml');
  expect(existsSync(cleared.file)).toBe(false);
});

test('a damaged file is a warning, and Handlebars content gets no cached fact', async () => {
  const { run, show, file } = await cached();
  const handlebars = await run([], {}, 'handlebars.yaml');
  expect(handlebars.tasks[0].result.colour).toBe('VARIABLE IS NOT DEFINED!');
  expect(handlebars.all).toContain('facts are not cached');
  writeFileSync(file, '{"format": 1, "fa');
  const damaged = await show();
  expect([damaged.code, damaged.all]).toEqual([0, expect.stringContaining(`could not read the facts in ${file}`)]);
});
