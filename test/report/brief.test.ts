import { describe, expect, test } from 'vitest';
import { tsplay, workspace } from '../support/cli.js';

const hosts = (count: number) =>
  Array.from(
    { length: count },
    (_, n) => `h${n + 1} ansible_connection=local label=worker-${n} asked=${n === 2 ? 'True' : 'False'}\n`,
  ).join('');

const FILES = {
  'roles/os/tasks/main.yaml': `
- { name: First, debug: { msg: "{{ item }}" }, loop: [1, 2] }
- { name: Second, set_fact: { a: 1 } }
- { import_role: { name: inner } }`,
  'roles/inner/tasks/main.yaml': '- { name: Inner, set_fact: { b: 1 } }',
  'roles/app/tasks/main.yaml': `
- { name: Fine, set_fact: { c: 1 } }
- { name: Not due, set_fact: { d: 1 }, when: false, skip_reason: it is not due }
- { import_role: { name: inner }, when: false, skip_reason: the role's own business }
- { name: Tell, debug: { msg: hello } }
- { name: Write, set_fact: { e: 1 }, changed_when: inventory_hostname == 'h2' }`,
  'other.yaml': '- { name: Other, hosts: all, output: brief, roles: [os] }',
};

async function run(play: string, args: string[] = [], count = 4) {
  const cwd = workspace({ ...FILES, hosts: hosts(count), 'play.yaml': play });
  const { stdout, stderr, code } = await tsplay(['run', 'play.yaml', '-i', 'hosts', ...args], { cwd });
  return { stdout: stdout.replace(/ in \d+\.\ds/, ' in 0s').replace(/\) \d+\.\ds$/gm, ')'), stderr, code };
}

const play = (more: string) => `- name: Site\n  hosts: all\n  gather_facts: false\n  output: brief\n${more}`;
const SITE = play(`  roles:
    - { role: os, when: false, skip_reason: "{{ inventory_hostname }} is a member" }
    - app`);

describe('output: brief', () => {
  test('keeps changes, messages and one line for a skipped role', async () => {
    expect((await run(SITE)).stdout).toBe(`PLAY     Site  (h[1:4])
skipped  os  (h[1:4]) h1 is a member, and likewise for the others
ok       app: Tell  (h[1:4])
           hello
changed  app: Write  (h2)

RECAP    Ran in 0s on 4 hosts: 1 changed.
  h1, h3, h4  changed=0  failed=0  unreachable=0
  h2          changed=1  failed=0  unreachable=0

Changed
  app: Write  (h2)
`);
  });

  test('is as if it were not there under -v, and in JSON', async () => {
    const full = SITE.replace('brief', 'full');
    const log = async (text: string) => (await run(text, ['-v'])).stdout.split('\nRECAP')[0];
    expect(await log(SITE)).toBe(await log(full));
    const keys = async (text: string) =>
      (await run(text, ['--output', 'json'], 1)).stdout
        .trim()
        .split('\n')
        .map((line) => Object.keys(JSON.parse(line)));
    expect(await keys(SITE)).toEqual(await keys(full));
  });

  test('tells different reasons apart, but does not grow with the hosts', async () => {
    const why = (reason: string) => play(`  roles: [{ role: os, when: false, skip_reason: "${reason}" }]`);
    const two = await run(why('{{#if asked}}asked for{{else}}a member{{/if}}'));
    expect(two.stdout).toContain('skipped  os  (h1, h2, h4) a member\nskipped  os  (h3) asked for\n');
    const many = await run(why('{{ label }} is a member'), [], 60);
    expect(many.stdout.match(/^skipped.*/gm)).toEqual([expect.stringMatching(/\(h\[1:60\]\).*-v gives the reasons/)]);
  });

  test.each(['import_role', 'include_role'])('tells of a role that %s skips', async (keyword) => {
    const { stdout } = await run(play(`  tasks: [{ ${keyword}: { name: os }, when: false, skip_reason: no need }]`));
    expect(stdout.match(/^skipped.*/gm)).toEqual([expect.stringMatching(/os {2}\(h\[1:4\]\) no need$/)]);
  });

  test('gives one line to an imported play that is skipped', async () => {
    const { stdout } = await run(`- { import_playbook: other.yaml, when: false, skip_reason: no need }\n${SITE}`);
    expect(stdout).toMatch(/^skipped {2}the play "Other" {2}\(h\[1:4\]\) no need\n\nPLAY {5}Site/);
  });

  test('keeps failures, those that are ignored too, and repeats the warnings in the recap', async () => {
    const { stdout, code } = await run(
      play(`  tasks:
    - warn: { msg: "{{ inventory_hostname }} is old" }
    - { name: Allowed, fail: { msg: never mind }, ignore_errors: true }
    - { name: Break, fail: { msg: broken }, when: inventory_hostname == 'h1' }`),
    );
    expect(code).toBe(2);
    expect(stdout).toMatch(/^ignored {2}Allowed .*\n +never mind/m);
    expect(stdout).toMatch(/^failed {3}Break {2}\(h1\)\n +broken/m);
    expect(stdout).toContain('Warnings\n  h1 is old, and likewise for the others  (h[1:4])\n');
  });

  test('counts many changes by role', async () => {
    const tasks = Array.from({ length: 16 }, (_, n) => `- { name: T${n}, set_fact: { a: 1 }, changed_when: true }`);
    const files = { hosts: hosts(1), 'roles/big/tasks/main.yaml': tasks.join('\n'), 'p.yaml': play('  roles: [big]') };
    const { stdout } = await tsplay(['run', 'p.yaml', '-i', 'hosts', '--check'], { cwd: workspace(files) });
    expect(stdout).toContain('Would change\n  big: 16 tasks  (h1)\n');
  });

  test('refuses another value', async () => {
    const { stderr, code } = await run(SITE.replace('brief', 'short'));
    expect([code, stderr]).toEqual([1, expect.stringMatching(/play\.yaml:4:11[\s\S]*brief/)]);
  });
});
