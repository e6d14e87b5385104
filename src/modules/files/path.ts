import { quote, Script, sh } from '../../transport/script.js';
import { TaskFailure } from '../module.js';

const VARIABLE = /^\$(?:([A-Za-z]\w*)|\{([A-Za-z]\w*)\})$/;

/**
 * One shell word for a path on the host, safe to pass to any command without `--`. A leading `~` or `~user` is
 * expanded. So is a set environment variable that is the whole path or a whole folder name (`$HOME/.kube`), while
 * a file's own name is always taken as written.
 */
export function hostPath(path: string): Script {
  if (path === '') throw new TaskFailure('the path is empty');
  if (path.includes('\0')) throw new TaskFailure(`the path ${JSON.stringify(path)} holds a NUL character`);
  if (!/^~|\$/.test(path)) return sh`${path.startsWith('-') ? `./${path}` : path}`;
  const names = path.split('/');
  const words = names.map((name, index) => {
    if (index === 0 && /^~[\w.-]*$/.test(name)) return name;
    const variable = index === 0 || index < names.length - 1 ? VARIABLE.exec(name) : null;
    // A new shell sees the environment, and none of the variables of the script around it.
    if (variable) return `"$(sh -c 'printf %s "\${${variable[1] ?? variable[2]}-$0}"' ${quote(name)})"`;
    return quote(index === 0 && name.startsWith('-') ? `./${name}` : name);
  });
  return new Script(words.join('/'));
}

/** `name` inside `folder`. Unlike `join`, it leaves `..` alone, which may pass through a link. */
export function inside(folder: string, name: string): string {
  return folder.endsWith('/') ? folder + name : `${folder}/${name}`;
}

export function withoutTrailingSlash(path: string): string {
  return path.replace(/(?<=[^/])\/+$/, '');
}
