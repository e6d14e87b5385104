import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { api, playOf, project } from '../support/play.js';
import { eventually } from '../support/remote.js';

const manual = readFileSync(new URL('../../docs/api.md', import.meta.url), 'utf8');

test("the manual's module checks, applies and converges", async () => {
  const [, source] = /```ts\n(import \{ defineModule.*?)```/s.exec(manual);
  const { play, dir } = project(playOf('- fifo: { path: "{{ dir }}/a pipe" }'), {
    files: { 'library/fifo.ts': source },
  });
  const runs = [await play({ check: true }), await play(), await play()];
  expect(runs.map(({ tasks }) => tasks[0].status)).toEqual(['changed', 'changed', 'ok']);
  expect(statSync(join(dir, 'a pipe')).isFIFO()).toBe(true);
});

test('`interrupt` starts nothing new, and `abort` ends what is running', async () => {
  const { play, read } = project(playOf('- { name: hold, shell: ": >{{ dir }}/began; sleep 1000" }\n- debug:'));
  const [interrupt, abort] = [new AbortController(), new AbortController()];
  const running = play({ interrupt: interrupt.signal, abort: abort.signal });
  await eventually(() => read('began') !== undefined);
  interrupt.abort();
  abort.abort();
  const { exitCode, of } = await running;
  expect([exitCode, of('h1')]).toEqual([130, ['hold failed']]);
});

test('under --check `rehearse` is called in place of `apply`', async () => {
  const called = [];
  const note = (name) => async () => void called.push(name);
  const plan = () => ({ result: {}, apply: note('apply'), rehearse: note('rehearse') });
  const modules = [api.defineModule({ name: 'both', description: '', example: '', args: {}, plan })];
  const { play } = project(playOf('- both:'));
  await play({ modules, check: true });
  await play({ modules });
  expect(called).toEqual(['rehearse', 'apply']);
});
