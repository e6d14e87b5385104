import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { tsplay } from '../support/cli.js';
import { playOf, project } from '../support/play.js';
import { eventually } from '../support/remote.js';

const PLAY = playOf(
  '- copy: { content: "{{ colour }} {{ size }} {{ hidden }}", dest: "{{ dir }}/out" }',
  'vars_prompt:\n  - { name: colour, prompt: Which colour }\n  - { name: size, private: false, default: large }',
);

async function site() {
  const made = project(PLAY, { files: { key: 'open sesame', 'group_vars/all.yaml': 'hidden: treasure' } });
  await tsplay(['vault', 'encrypt', 'group_vars/all.yaml', '--vault-password-file', 'key'], { cwd: made.dir });
  return made;
}

test('on a terminal, secrets are asked for without being shown', async () => {
  const { dir, read } = await site();
  // script(1) gives the program a real terminal.
  const command = `'${process.execPath}' '${process.env.TSPLAY_TEST_CLI}' run play.yaml --ask-vault-pass`;
  const child = spawn('script', ['-qec', command, '/dev/null'], { cwd: dir });
  const closed = once(child, 'close');
  let screen = '';
  child.stdout.on('data', (data) => {
    screen += data;
  });
  for (const [question, answer] of [
    [/vault password/i, 'open sesame'],
    [/Which colour: /, 'Mauve-ish'],
    [/size: /, ''],
  ] as const) {
    await eventually(() => question.test(screen));
    child.stdin.write(`${answer}\r`);
  }
  expect([(await closed)[0], read('out')]).toEqual([0, 'Mauve-ish large treasure']);
  expect(screen).not.toMatch(/sesame|Mauve/);
});

test('`confirm` asks until two answers agree', async () => {
  const tasks = '- copy: { content: "{{ node }}", dest: "{{ dir }}/out" }';
  const { play, read } = project(playOf(tasks, 'vars_prompt: [{ name: node, private: false, confirm: true }]'));
  const answers = ['n1', 'n2', 'n3', 'n3'];
  const asked = [];
  await play({ prompt: async (question) => answers[asked.push(question) - 1] });
  expect(asked).toEqual(['node: ', 'node (again): ', 'The answers differ. node: ', 'node (again): ']);
  expect(read('out')).toBe('n3');
});

test('without one, a prompt takes -e or its default, and is otherwise bad input', async () => {
  const { dir, read } = await site();
  const run = (...more) => tsplay(['run', 'play.yaml', '--vault-password-file', 'key', ...more], { cwd: dir });
  expect(await run()).toMatchObject({ code: 1, stderr: expect.stringContaining('-e colour=VALUE') });
  expect([(await run('-e', 'colour=red')).code, read('out')]).toEqual([0, 'red large treasure']);
});
