import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { workspace } from './cli.js';

/** The public API as it is built. */
export const api: typeof import('../../src/index.js') = await import(join(process.env.TSPLAY_TEST_CLI, '../index.js'));

/** An inventory of local hosts h1, h2 and so on, whose variable `dir` is the test's folder. */
export function localHosts(count: number): string {
  const hosts = Array.from({ length: count }, (_, index) => `h${index + 1}`).join('\n');
  return `[web]\n${hosts}\n[all:vars]\nansible_connection=local\ndir="{{ inventory_dir }}"\ntsplay_state_dir="{{ inventory_dir }}/state"\n`;
}

/** A folder with `play.yaml` and an inventory, and a way to run it through the API as often as a test likes. */
export function project(playbook: string, { hosts = 1, files = {} } = {}) {
  const dir = workspace({ 'inventory.ini': localHosts(hosts), 'play.yaml': playbook, ...files });
  const read = (path: string) => (existsSync(join(dir, path)) ? readFileSync(join(dir, path), 'utf8') : undefined);
  async function play(options = {}) {
    const events = [];
    const onEvent = (event) => {
      events.push(event);
      options.onEvent?.(event);
    };
    const result = await api.run({
      playbook: join(dir, 'play.yaml'),
      inventory: [join(dir, 'inventory.ini')],
      ...options,
      onEvent,
    });
    return { ...result, ...digest(events) };
  }
  /** What is wrong with it, as `file:line:column message`. */
  async function faults(options = {}) {
    const error = await play(options).then(
      () => ({ diagnostics: [] }),
      (thrown) => thrown,
    );
    if (!error.diagnostics) throw error;
    return error.diagnostics
      .filter(({ severity }) => severity === 'error')
      .map(
        ({ at, message, fix }) =>
          `${at ? `${at.file.replace(`${dir}/`, '')}:${at.line}:${at.column} ` : ''}${message}${fix ? ` | ${fix}` : ''}`,
      );
  }
  return { dir, read, play, faults, lines: (path: string) => (read(path) ?? '').split('\n').filter(Boolean) };
}

export function digest(events) {
  const tasks = events.filter((event) => event.type === 'task');
  return {
    events,
    tasks,
    /** `task status` for each task of a host, in the order that they ended. */
    of: (host: string) => tasks.filter((task) => task.host === host).map(({ task, status }) => `${task} ${status}`),
    task: (name: string, host?: string) => tasks.find((task) => task.task === name && (!host || task.host === host)),
    said: events.flatMap((event) => event.message ?? []).join('\n'),
  };
}

export function jsonEvents(stdout: string) {
  return digest(
    stdout
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line)),
  );
}

/** A playbook of one play on all hosts. `more` holds other play keywords, one on each line. */
export function playOf(tasks: string, more = ''): string {
  const indent = (text: string) => text.replace(/^\n/, '').replace(/^(?=.)/gm, '  ');
  return `- hosts: all\n  gather_facts: false\n  tasks:\n${indent(tasks)}\n${indent(more)}\n`;
}
