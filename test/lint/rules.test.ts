import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { findings } from './lint.js';

const PLAY = '- { hosts: all, gather_facts: false, tasks: [import_tasks: tasks.yaml] }\n';
const [, ...examples] = readFileSync(new URL('examples.txt', import.meta.url), 'utf8').split(/^===== /m);

for (const example of examples) {
  const [heading = '', ...body] = example.split('\n');
  const rule = heading.split(':')[0];
  const files = `tasks.yaml\n${body.join('\n')}`.split(/^--- /m).map((text) => {
    const [path = '', ...lines] = text.split('\n');
    return { path, lines };
  });
  test(heading, async () => {
    const marked = files.flatMap(({ path, lines }) =>
      lines.flatMap((line, index) => (line.endsWith('#!') ? `${rule} ${path}:${index + 1}` : [])),
    );
    const texts = files.map(({ path, lines }) => [path, lines.join('\n').replaceAll(' #!', '')]);
    expect(marked.length === 0).toBe(heading.includes('sound'));
    expect(await findings({ 'play.yaml': PLAY, ...Object.fromEntries(texts) })).toEqual(marked);
  });
}

test('a folder that an earlier play creates is there', async () => {
  const play = (task: string) => `- { hosts: all, tasks: [${task}] }\n`;
  const folder = 'file: { path: /srv/b, state: directory }';
  const write = `copy: { content: x, dest: /srv/b/a }, ${folder}`;
  expect(await findings({ 'play.yaml': play(folder) + play(write) })).toEqual([]);
  expect(await findings({ 'play.yaml': play(write) })).toEqual(['missing-parent-directory play.yaml:1']);
});

test('an Ansible role is linted with the files that it includes by a templated name', async () => {
  const files = {
    'web/meta/main.yml': 'galaxy_info: { author: example }\n',
    'web/defaults/main.yml': 'web_dir: /etc/web\n',
    'web/tasks/main.yml':
      '- include_tasks: "{{ ansible_os_family | lower }}.yml"\n- { debug: var=other.stdout, notify: elsewhere }\n',
    'web/tasks/suse.yml': '- copy: content=x dest=/srv/web/a\n- file: path=/srv/web/b state=directory\n',
    'web/tasks/zone.yml': '- file: path=/srv/web state=directory\n',
    'web/tasks/debian.yml': '- copy: content=x dest={{ web_dir }}/a\n- file: path=/etc/web state=directory\n',
  };
  expect(await findings(files, 'web')).toEqual(['missing-parent-directory web/tasks/debian.yml:1']);
  expect(await findings(files, '.')).toEqual(['missing-parent-directory web/tasks/debian.yml:1']);
});
