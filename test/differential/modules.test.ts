import { describe, expect, it } from 'vitest';
import { tsplay } from '../support/cli.js';
import { batches, type Case, type Observation, readCases, readRecording, SUITES } from './cases.js';
import { type Engine, observe } from './observe.js';

const engine: Engine = (args, cwd) => tsplay(['run', ...args, '--output', 'json'], { cwd });

describe.each(SUITES)('%s, as ansible-core does it', (suite) => {
  const recorded = readRecording(suite)?.cases ?? {};

  for (const batch of batches(readCases(suite))) {
    let together: Promise<Observation[][]> | undefined;
    /** One case that cannot be loaded stops its whole playbook, so then each is run by itself. */
    const runsOf = async (one: Case): Promise<Observation[] | undefined> => {
      together ??= observe(batch, engine);
      return together.then(
        (all) => all[batch.indexOf(one)],
        async () => (await observe([one], engine))[0],
      );
    };

    for (const one of batch) {
      it(one.name, { timeout: 120_000 }, async () => {
        expect(recorded[one.name]?.hash, 'the case has changed: run "npm run record:modules"').toBe(one.hash);
        expect(await runsOf(one)).toEqual(recorded[one.name]?.runs);
      });
    }
  }
});
