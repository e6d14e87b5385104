import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import {
  certsBeforeDirectories,
  configInsideVersionGate,
  configureOsOnMembers,
  unverified,
} from '../../support/upstream-faults.js';
import { existingCluster } from '../cluster.js';
import { Lab } from '../lab.js';
import { ADD_NODE, twoNodeCluster } from '../nodes.js';
import { blankHostJoins, memberGetsNewCa, memberKeepsItsOs } from '../promises.js';

// Each check must fail, and for the fault's own reason.
describe('with a fault put back, on a blank host', () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await Lab.start({ snapshot: existingCluster, guests: ['node2'] });
  });
  afterAll(() => lab?.stop());

  test('certificates written before their directory keep it from joining', async () => {
    await expect(blankHostJoins(lab, { mutate: certsBeforeDirectories })).rejects.toThrow(
      /the nodes.*certs\.d.*does not exist/s,
    );
  });
});

describe('with a fault put back, on a member', () => {
  let lab: Lab;
  beforeAll(async () => {
    lab = await Lab.start({ snapshot: twoNodeCluster });
  });
  afterAll(() => lab?.stop());

  test('configure-OS without the status overwrites its sysctl', async () => {
    await expect(memberKeepsItsOs(lab, ['--limit', 'node2'], { mutate: configureOsOnMembers })).rejects.toThrow(
      /the sysctl that was changed by hand/,
    );
  });

  test('config inside the version gate leaves it without the new CA', async () => {
    await expect(memberGetsNewCa(lab, { mutate: unverified(configInsideVersionGate) })).rejects.toThrow(/the new CA/);
  });

  test("and the role's own check does not let such a run end well", async () => {
    const run = await lab.tsplay([ADD_NODE], { mutate: configInsideVersionGate });
    expect([run.code, run.problems]).toEqual([2, expect.stringMatching(/registries sets .*has no effect/)]);
  });
});
