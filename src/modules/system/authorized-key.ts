import { posix } from 'node:path';
import { planEdit } from '../files/edit.js';
import { inspect } from '../files/inspect.js';
import { planAttributes } from '../files/write.js';
import { defineModule, type Plan, TaskFailure } from '../module.js';
import { entryFields, entryQuestion } from './accounts.js';
import { fetchBytes, isUrl } from './download.js';
import { contextWith, inOrder, joinLines, singleLines, textLines } from './steps.js';
import { survey } from './survey.js';

interface Key {
  readonly options: string;
  readonly type: string;
  readonly blob: string;
  readonly comment: string;
}

function parseKey(line: string): Key | undefined {
  const match = /^(?!#)(?:((?:"(?:[^"\\]|\\.)*"|[^\s"])+)\s+)??((?:ssh|ecdsa|sk)-\S+)\s+([\w+/]+=*)(?:\s+(.*))?$/.exec(
    line.trim(),
  );
  const [, options = '', type, blob, comment = ''] = match ?? [];
  return type && blob ? { options, type, blob, comment } : undefined;
}

function formatKey({ options, type, blob, comment }: Key): string {
  return [options, type, blob, comment].filter(Boolean).join(' ');
}

function editKeys(
  text: string | undefined,
  keys: readonly Key[],
  present: boolean,
  exclusive: boolean,
): string | undefined {
  const before = textLines(text);
  const seen = new Set<string>();
  const after = before.flatMap((line) => {
    const old = parseKey(line);
    if (!old) return line;
    const wanted = keys.find((key) => key.blob === old.blob);
    if (!wanted) return exclusive && present ? [] : line;
    if (!present || seen.has(old.blob)) return [];
    seen.add(old.blob);
    return formatKey(old) === formatKey(wanted) ? line : formatKey(wanted);
  });
  for (const key of present ? keys : []) {
    if (!seen.has(key.blob)) after.push(formatKey(key));
    seen.add(key.blob);
  }
  return joinLines(after) === joinLines(before) ? text : joinLines(after);
}

export const authorizedKey = defineModule({
  name: 'authorized_key',
  aliases: ['ansible.posix.authorized_key'],
  description: 'Adds or removes the public keys that may log in as a user.',
  example: 'authorized_key: { user: deploy, key: "{{ deploy_public_key }}" }',
  args: {
    user: { type: 'str', required: true, description: 'The user.' },
    key: {
      type: 'str',
      required: true,
      description: 'Public keys, one a line, or a URL that the host fetches them from.',
    },
    state: { type: 'str', default: 'present', choices: ['present', 'absent'], description: 'Whether they may log in.' },
    exclusive: { type: 'bool', default: false, description: 'Remove all other keys.' },
    key_options: { type: 'str', description: 'Options to put before each key, such as `no-pty`.' },
    comment: { type: 'str', description: "A comment to use instead of each key's own." },
    path: { type: 'str', description: "The file to edit instead of the user's ~/.ssh/authorized_keys." },
    manage_dir: {
      type: 'bool',
      default: true,
      description: "Make the file's folder, and keep it private to the user.",
    },
    follow: {
      type: 'bool',
      default: false,
      description: 'If the file or ~/.ssh is a link, edit what it points to instead of failing.',
    },
    validate_certs: { type: 'bool', default: true, description: "Check the server's certificate if `key` is a URL." },
  },
  async plan(args, context) {
    const { user, state, key_options, comment } = args;
    singleLines({ key_options, comment });
    const text = isUrl(args.key) ? String(await fetchBytes(context, args.key, args.validate_certs)) : args.key;
    const keys = textLines(text)
      .filter((line) => !/^\s*(#|$)/.test(line))
      .map((line, index) => {
        const key = parseKey(line);
        // The text is not shown, because the usual mistake is to give the private key.
        if (!key) throw new TaskFailure(`entry ${index + 1} of "key" is not an SSH public key`);
        return { ...key, options: key_options ?? key.options, comment: comment ?? key.comment };
      });
    if (keys.length === 0 && args.exclusive)
      throw new TaskFailure(`"key" is empty, so "exclusive" would lock ${user} out`);

    const present = state === 'present';
    const edit = async (path: string, group?: string): Promise<Plan> => {
      // The user could point a link at a file that only root may read, and would be handed a copy of it.
      const places = args.follow ? [] : [path, ...(args.path ? [] : [posix.dirname(path)])];
      const link = (await Promise.all(places.map((place) => inspect(context, { path: place })))).find(
        (found) => found.link,
      );
      if (link) throw new TaskFailure(`${link.path} is a link. Set "follow: true" to edit what it points to`);
      const parents = args.manage_dir && { owner: user, group, mode: '0700' };
      const attributes = group !== undefined && { owner: user, group, mode: '0600', parents };
      return planEdit(context, { path, follow: args.follow, ...attributes }, (old) =>
        editKeys(old, keys, present, args.exclusive),
      );
    };
    const guess = args.path ?? `~${user}/.ssh/authorized_keys`;
    // The first edit only finds out whether anything differs: the real one needs the user's group.
    const [{ passwd }, folder, trial] = await Promise.all([
      survey(context, { passwd: entryQuestion('passwd', user) }),
      args.manage_dir && inspect(context, { path: posix.dirname(guess), owner: user }),
      planEdit(contextWith(context, { check: true }), { path: guess, follow: args.follow }, (old) =>
        editKeys(old, keys, present, args.exclusive),
      ),
    ]);
    const [, , , gid, , home] = entryFields(passwd.text) ?? [];
    if (gid === undefined && !context.check) throw new TaskFailure(`the host has no user ${user}`);
    const path = args.path ?? `${home ?? `~${user}`}/.ssh/authorized_keys`;
    const expanded = folder && !folder.path.startsWith('~');
    return inOrder(
      { user, state, key: args.key, keyfile: path, path: args.path ?? null, exclusive: args.exclusive },
      folder && expanded && planAttributes({ owner: user, mode: '0700' }, folder),
      // The shell cannot expand `~` before every name, so with such a name the trial looked in the wrong place.
      (trial.apply || !/^[\w.-]+$/.test(user)) && (await edit(path, gid)),
    );
  },
});
