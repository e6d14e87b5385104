import { defineModule, sh, succeeded } from 'tsplay';

export default defineModule({
  name: 'git_config',
  description: 'Sets one key in a git configuration file.',
  example: '- git_config: { file: /etc/gitconfig, key: init.defaultBranch, value: main }',
  args: {
    file: { type: 'str', required: true, description: 'The file on the host.' },
    key: { type: 'str', required: true, description: 'The key, with its section.' },
    value: { type: 'str', required: true, description: 'What it should be.' },
  },
  async plan({ file, key, value }, context) {
    // `sh` quotes every value. git exits 1 for a key that is not set.
    const found = await context.probe(sh`git config --file ${file} --get -- ${key} || [ $? = 1 ]`);
    const before = succeeded(found, `read ${key}`).stdout.toString();
    if (before === `${value}\n`) return { result: { changed: false } };
    return {
      result: { changed: true },
      diffs: [{ path: `${file}: ${key}`, before, after: `${value}\n` }],
      async apply(host) {
        succeeded(await host.run(sh`git config --file ${file} -- ${key} ${value}`), `set ${key}`);
        return undefined;
      },
    };
  },
});
