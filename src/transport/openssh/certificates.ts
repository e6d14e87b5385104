import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { promisify } from 'node:util';

/** What is wrong with each of these user certificates. A server does not say why it refuses one. */
export async function certificateProblems(files: readonly string[], user: string): Promise<string[]> {
  const problems = files.filter(existsSync).map(async (file) => {
    const listed = await promisify(execFile)('ssh-keygen', ['-L', '-f', file]).catch(() => undefined);
    const problem = listed ? problemOf(listed.stdout, user, new Date()) : 'cannot be read';
    return problem ? [`The certificate ${file} ${problem}`] : [];
  });
  return (await Promise.all(problems)).flat();
}

/** `listing` is from `ssh-keygen -L`, whose times are local. */
function problemOf(listing: string, user: string, now: Date): string | undefined {
  const from = /Valid: (?:from|after) (\S+)/.exec(listing)?.[1];
  const until = /Valid: (?:from \S+ to|before) (\S+)/.exec(listing)?.[1];
  if (until && new Date(until) < now) return `expired at ${until}`;
  if (from && new Date(from) > now) return `is not valid until ${from}`;
  const principals = /Principals: *\n(.*?)\n\s*Critical Options:/s
    .exec(listing)?.[1]
    ?.trim()
    .split(/\s*\n\s*/);
  return principals && !principals.includes(user) ? `is for ${principals.join(', ')}, and not for ${user}` : undefined;
}
