// Lints 2,000 tasks, which should take under 2 s: npm run bench -- lint
import { folderWith, measure, peak, repeat, spread, TSPLAY, table } from './measure.js';

/** Ten tasks that give every rule something to follow, and nothing to find. */
function service(name: string, parallel: boolean): object[] {
  const after = (id: string): object => (parallel ? { needs: [`${name}_${id}`] } : {});
  const folder = `{{ root }}/${name}`;
  return [
    { id: `${name}_probe`, ...(parallel && { needs: [] }), command: `${name} --version`, register: `${name}_found` },
    { ...after('probe'), set_fact: { [`${name}_stale`]: `{{ ne ${name}_found.stdout wanted }}` }, id: `${name}_fact` },
    { ...after('fact'), copy: { content: 'x', dest: `/usr/local/bin/${name}` }, when: `${name}_stale` },
    { ...after('probe'), id: `${name}_folder`, file: { path: folder, state: 'directory' } },
    ...['a', 'b', 'c', 'd'].map((file) => ({
      ...after('folder'),
      copy: { content: '{{ wanted }}', dest: `${folder}/${file}.conf` },
      notify: `Restart ${name}`,
    })),
    { lineinfile: { path: '/etc/motd', line: name } },
    { service: { name, state: 'started' } },
  ];
}

const list = (items: readonly object[]): string => items.map((item) => `- ${JSON.stringify(item)}\n`).join('');

function project(roles: number, parallel: boolean): string {
  const files: Record<string, string> = {};
  const names = Array.from({ length: roles }, (_, role) => `role${role}`);
  for (const role of names) {
    const services = Array.from({ length: 200 / roles }, (_, index) => `${role}_${index}`);
    files[`roles/${role}/tasks/main.yaml`] = list(services.flatMap((name) => service(name, parallel)));
    files[`roles/${role}/handlers/main.yaml`] = list(
      services.map((name) => ({ name: `Restart ${name}`, service: { name, state: 'restarted' } })),
    );
  }
  return folderWith({
    ...files,
    'play.yaml': list([{ hosts: 'all', vars: { root: '/etc', wanted: '1' }, roles: names }]),
  });
}

const rows = [];
for (const [what, cwd] of [
  ['40 roles, in written order', project(40, false)],
  ['40 roles, with needs', project(40, true)],
  ['one role, with needs', project(1, true)],
] as const) {
  const samples = await repeat(Number(process.argv[2] ?? 5), () => measure([...TSPLAY, 'lint', 'play.yaml'], { cwd }));
  rows.push([what, spread(samples), peak(samples)]);
}
table(['2,000 tasks', 'seconds', 'MB'], rows);
