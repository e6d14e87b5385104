import { expect, test } from 'vitest';
import { playOf } from '../support/play.js';
import { collection, content, NO_ANSIBLE } from './content.js';

const cloud = collection({
  'plugins/inventory/cloud.py': `from ansible.errors import AnsibleError
from ansible.plugins.inventory import BaseInventoryPlugin
class InventoryModule(BaseInventoryPlugin):
    NAME = "acme.tools.cloud"
    def parse(self, inventory, loader, path, cache=True):
        if loader.load_from_file(path).get("down"):
            raise AnsibleError("the cloud is down")
        inventory.add_group("vms")
        inventory.set_variable("vms", "size", "small")
        inventory.add_host("vm1", "vms")
        inventory.set_variable("vm1", "zone", "north")
        inventory.set_variable("vm1", "label", "{{ 6 * 7 }}")
`,
});

test("a plugin's hosts and groups are read, sorted by a later plugin, and given their group_vars", async () => {
  const ran = await content(playOf('- debug: { msg: "{{ group_names }} {{ size }} {{ label }} {{ ours }}" }'), {
    ...cloud,
    'hosts/0-own.ini': '[all:vars]\nours="{{ 2 + 3 }}"',
    'hosts/1-cloud.yml': 'plugin: acme.tools.cloud',
    'hosts/2-groups.yml': 'plugin: constructed\nkeyed_groups: [{ key: zone, prefix: zone }]',
    'hosts/group_vars/zone_north.yml': 'size: large',
  }).run(['-i', 'hosts']);
  expect(ran.task('debug', 'vm1')?.result.msg, ran.all).toBe("['vms', 'zone_north'] large {{ 6 * 7 }} 5");
});

test.each([
  [
    'plugin: acme.tools.cloud\ndown: true\npassword: very-private',
    {},
    /cloud.yml:1:9: error: .*failed: .*the cloud is down/,
  ],
  ['plugin: acme.none.cloud', {}, /the collection acme.none is not installed/],
  ['plugin: nonsense', {}, /the inventory plugin nonsense failed: .*unknown plugin/],
  ['plugin: acme.tools.cloud', NO_ANSIBLE, /needs Ansible[\s\S]*Install ansible-core/],
])('a plugin that cannot work is an error: %#', async (source, env, expected) => {
  const { code, stderr } = await content('', { ...cloud, 'cloud.yml': source }).command(
    ['inventory', '-i', 'cloud.yml'],
    env,
  );
  expect(stderr).toMatch(expected);
  expect(stderr).not.toContain('very-private');
  expect(code).toBe(1);
});

test("the templates that `generator` leaves in its variables are the user's own, and are rendered", async () => {
  const source = `plugin: generator
hosts: { name: "{{ zone }}-1", parents: [{ name: "{{ zone }}", vars: { sizes: ["{{ size }}"] } }] }
layers: { zone: [north] }`;
  const playbook = playOf('- debug: { msg: "{{ sizes[0] }}" }', 'vars: { size: large }');
  const ran = await content(playbook, { 'made.yml': source }).run(['-i', 'made.yml']);
  expect(ran.task('debug', 'north-1')?.result.msg, ran.all).toBe('large');
});

test.each([
  ['jinja', ['localhost'], 0, 'warning'],
  ['jinja', ['localhost', 'all'], 1, 'error'],
  ['handlebars', ['localhost'], 1, 'error'],
])('in %s with plays on %j, an inventory that is not there gives exit %d', async (templating, patterns, code, word) => {
  const plays = patterns.map((hosts) => ({ hosts, templating, gather_facts: false, tasks: [{ debug: null }] }));
  const ran = await content(JSON.stringify(plays)).command(['run', 'play.yaml', '-i', 'absent'], NO_ANSIBLE);
  expect([ran.code, ran.stdout + ran.stderr]).toEqual([
    code,
    expect.stringMatching(`${word}:? +there is no inventory at`),
  ]);
});
