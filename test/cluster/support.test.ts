import { describe, expect, test, vi } from 'vitest';
import { readFirewalls } from '../../src/cluster/observe/firewall.js';
import { firewallWarnings } from '../../src/cluster/plan/firewall.js';
import { hostOf, onMachine, planFounder, planMember, planNewNode, RECORDED_AT } from './situation.js';

vi.setSystemTime(RECORDED_AT);

const on = (os: string, osVersion: string, osFamily: string) => ({ os, osVersion, osFamily });

describe('what is supported', () => {
  test.each([
    on('Debian', '11', 'Debian'),
    on('Debian', '', 'Debian'),
    on('Ubuntu', '20.04', 'Debian'),
    on('Rocky', '10.0', 'RedHat'),
    on('Amazon', '2', 'RedHat'),
  ])('a new node may run $os $osVersion', (machine) => {
    expect(planNewNode({}, onMachine(hostOf('blank'), machine)).refusals).toEqual([]);
  });

  test.each([on('Debian', '10.13', 'Debian'), on('Ubuntu', '18.04', 'Debian'), on('CentOS', '7', 'RedHat')])(
    'a new node may not run $os $osVersion, though a member may',
    (machine) => {
      const blank = onMachine(hostOf('blank'), machine);
      expect(planNewNode({}, blank).refusals).toEqual([
        `unsupported OS: ${machine.os} ${machine.osVersion}. tsplay supports Debian 11, Ubuntu 20.04, RHEL 8 or later, and their relatives`,
      ]);
      expect(planNewNode({ preflight_skip: 'os' }, blank).refusals).toEqual([]);
      expect(planMember({}, onMachine(hostOf('worker'), machine)).refusals).toEqual([]);
    },
  );

  test.each([
    [{ kubernetes_version: '1.22.17' }, 'Kubernetes 1.22.17. tsplay supports 1.x from 1.23'],
    [{ kubernetes_version: '2.0.0' }, 'Kubernetes 2.0.0'],
    [{ containerd_version: '1.5.18' }, 'containerd 1.5.18. tsplay supports 1.x from 1.6, and 2.x'],
    [{ containerd_default_version: '3.0.0' }, 'containerd 3.0.0'],
  ])('%j is refused', (vars, why) => {
    expect(planFounder(vars).refusals).toEqual([expect.stringContaining(`unsupported version: ${why}`)]);
    expect(planFounder({ ...vars, preflight_skip: 'versions' }).refusals).toEqual([]);
  });
});

describe("a new node's firewall", () => {
  const said = (out: string) => ({ rc: 0, out, err: '' });
  const ufw = (...rules: string[]) => ({
    ufw: said(`Status: active\n\nTo    Action  From\n--    ------  ----\n${rules.join('\n')}\n`),
  });
  const warnings = (answers: object, plan = planFounder()) => firewallWarnings(plan.situation, readFirewalls(answers));

  test('is not spoken of if it is off, or has the ports open', () => {
    expect(warnings({ ufw: said('Status: inactive\n'), firewalld: { rc: 3, out: '', err: '' } })).toEqual([]);
    expect(warnings({ firewalld: said('active\n2379-2380/tcp 6443/tcp 10250/tcp 8472/udp\n') })).toEqual([]);
    expect(warnings(ufw('6443,10250,2379:2380/tcp ALLOW 10.77.0.0/24', '8472 on eth1 ALLOW Anywhere'))).toEqual([]);
    expect(warnings(ufw(), planFounder({ preflight_skip: 'firewall' }))).toEqual([]);
  });

  test('has the missing ports named, with the commands that open them', () => {
    const rules = ['2379:2380/tcp ALLOW Anywhere', '6443/tcp ALLOW Anywhere', '8472/tcp ALLOW Anywhere'];
    expect(warnings(ufw(...rules, '10250/tcp ALLOW OUT Anywhere', '8472/udp DENY Anywhere'))).toEqual([
      `ufw is on, and no rule names 10250/tcp (the kubelet), 8472/udp (the pod network).
tsplay does not change a firewall. Unless other rules let the nodes and pods in, run on the host:
  ufw allow proto tcp from 10.77.0.0/24 to any port 10250
  ufw allow proto udp from 10.77.0.0/24 to any port 8472
  ufw allow from 10.244.0.0/16
  ufw route allow from 10.244.0.0/16`,
    ]);
  });

  test("a worker on someone else's pod network needs the kubelet's port, and that network's", () => {
    expect(warnings({ firewalld: said('active\n\n') }, planNewNode())).toEqual([
      expect.stringMatching(/--permanent --add-port=10250\/tcp\n.*--zone=trusted.*Your pod network needs/s),
    ]);
  });
});
