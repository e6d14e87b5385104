import { expect, test } from 'vitest';
import { localHosts, playOf } from '../support/play.js';
import { content } from './content.js';

const REFRESH = `
- { copy: { src: next.ini, dest: "{{ dir }}/inventory.ini" }, run_once: true }
- meta: refresh_inventory`;

test('later plays have the new hosts, and what add_host and group_by made; a host that left ends its play', async () => {
  const first = `
- add_host: { name: extra }
- group_by: { key: sorted }${REFRESH}
- { name: after, command: "true" }`;
  const second = '- { name: next, debug: { msg: "{{ groups.sorted }}" } }';
  const files = { 'next.ini': localHosts(3).replace('h1\n', '') };
  const ran = await content(playOf(first) + playOf(second), files, 2).run();
  const hosts = (name: string) =>
    ran.tasks
      .filter(({ task, status }) => task === name && status !== 'unreachable')
      .map(({ host }) => host)
      .sort();
  expect([ran.code, hosts('after'), hosts('next')], ran.all).toEqual([0, ['h1', 'h2'], ['extra', 'h2', 'h3']]);
  expect(ran.task('next').result.msg).toEqual(['h2']);
});

test('a play may name a group that only the refresh brings', async () => {
  const playbook = `${playOf(REFRESH)}- { hosts: webs, gather_facts: false, tasks: [ping: ] }`;
  const ran = await content(playbook, { 'next.ini': localHosts(1).replace('[web]', '[webs]') }).run();
  expect([ran.task('ping').status, ran.said], ran.all).toEqual(['ok', expect.not.stringContaining('webs')]);
});

test('a source that has become faulty fails the task, with its place', async () => {
  const ran = await content(playOf(`${REFRESH}\n- ping:`), { 'next.ini': '[web\n' }).run();
  expect([ran.code, ran.task('ping')]).toEqual([2, undefined]);
  expect(ran.all).toMatch(/inventory\.ini/);
});
