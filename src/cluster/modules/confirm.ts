import { type Context, TaskFailure } from '../../modules/module.js';

/** Fails unless the operator agrees. `instead` is what gives the answer on the command line. */
export async function confirm({ controller: { prompt } }: Context, question: string, instead: string): Promise<void> {
  if (!prompt)
    throw new TaskFailure(`Nothing was changed, since there is no terminal to ask on. Add ${instead} to go ahead.`);
  if (!/^y(es)?$/i.test((await prompt(`${question} [y/N] `, { secret: false })).trim()))
    throw new TaskFailure('Nothing was changed.');
}
