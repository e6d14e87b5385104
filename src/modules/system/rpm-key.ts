import { lines, sh } from '../../transport/script.js';
import { shownUrl } from '../files/http.js';
import { scratchFolder } from '../files/temporary.js';
import { defineModule, TaskFailure } from '../module.js';
import { readSource } from './download.js';
import { armored, hasId, keyId, readKeys, requireKeys } from './openpgp.js';
import { inOrder, settingsDiff, step } from './steps.js';
import { survey } from './survey.js';

export const rpmKey = defineModule({
  name: 'rpm_key',
  description:
    "Adds or removes a key that rpm trusts. It is tested with Debian's build of rpm, not on a Red Hat system.",
  example: 'rpm_key: { key: "https://packages.example.test/key.asc" }',
  args: {
    key: { type: 'str', required: true, description: "A URL, a file on the host, or to remove it the key's id." },
    state: { type: 'str', default: 'present', choices: ['present', 'absent'], description: 'Whether it is trusted.' },
    fingerprint: { type: 'strings', description: 'Refuse a key that has none of these fingerprints.' },
    validate_certs: { type: 'bool', default: true, description: "Check the server's certificate." },
  },
  async plan(args, context) {
    const id = keyId(args.key);
    const origin = shownUrl(args.key);
    const [{ list }, data] = await Promise.all([
      survey(context, { list: sh`rpm -qa gpg-pubkey --qf '\n@%{NAME}-%{VERSION}-%{RELEASE}\n%{DESCRIPTION}'` }),
      id ? undefined : readSource(context, args.key, args.validate_certs),
    ]);
    if (list.rc !== 0) throw new TaskFailure(`could not list rpm's keys: ${list.text.trim()}`);
    const trusted = list.text
      .split('\n@')
      .map((entry) => ({ name: entry.split('\n')[0] ?? '', keys: readKeys(Buffer.from(entry)) }));
    const holders = (one: string): string[] =>
      trusted.filter(({ keys }) => keys.some((key) => hasId(key, one))).map(({ name }) => name);
    const offered = data ? requireKeys(data, origin) : [];
    const ids = id ? [id] : offered.map((key) => key.fingerprints[0] ?? '');
    const diff = settingsDiff(`rpm key ${ids.join(', ')}`, [
      ['trusted', args.state === 'absent', args.state === 'present'],
    ]);
    if (args.state === 'absent') {
      const names = ids.flatMap(holders);
      return inOrder(
        {},
        names.length > 0 && step(sh`rpm --erase --allmatches ${names}`, `remove the key ${origin}`, diff),
      );
    }
    const allowed = args.fingerprint?.length ? args.fingerprint.map((text) => keyId(text) ?? text) : undefined;
    const stranger = allowed && offered.find((key) => !allowed.some((one) => key.fingerprints.includes(one)));
    if (stranger)
      throw new TaskFailure(
        `${origin} has the fingerprint ${stranger.fingerprints[0]}, which "fingerprint" does not list`,
      );
    if (ids.every((one) => holders(one).length > 0)) return { result: { changed: false } };
    if (id) throw new TaskFailure(`the key ${id} cannot be added by its id. Give its URL or file`);
    const text = offered.map((key) => armored(key.bytes)).join('');
    return step(
      lines(scratchFolder(), sh`printf %s ${text} >"$t/key" && rpm --import "$t/key"`),
      `import ${origin}`,
      diff,
    );
  },
});
