import ssh2, { type AnyAuthMethod, type Client } from 'ssh2';
import { type Prompt, UnreachableError } from '../connection.js';
import { deferred } from '../deferred.js';
import { Dropped, isShedding } from './door.js';
import type { HostKeyCheck } from './host-key.js';
import { Login, signWithoutAsking } from './login.js';
import { TOO_MANY_TRIES } from './messages.js';
import { DEFAULTS } from './options.js';
import type { Wire } from './routes.js';
import type { Settings } from './settings.js';

/** Checks the host's key and logs in. */
export async function handshake(
  wire: Wire,
  settings: Settings,
  hostKey: HostKeyCheck,
  prompt: Prompt | undefined,
  signal: AbortSignal,
): Promise<Client> {
  signal.throwIfAborted();
  const { place, connectTimeoutMs, algorithms } = settings;
  const outcome = deferred();
  let timer: NodeJS.Timeout | undefined;
  let over = false;
  function allow(ms: number, what: string): void {
    clearTimeout(timer);
    if (over) return;
    timer = setTimeout(
      () => outcome.reject(new UnreachableError(`${place} did not ${what} within ${ms / 1000} s`)),
      ms,
    );
  }
  const allowLogin = (): void => allow(Math.max(connectTimeoutMs, DEFAULTS.loginTimeoutMs), 'finish the login');
  const untimed: Prompt | undefined =
    prompt &&
    ((question, options) => {
      clearTimeout(timer);
      return prompt(question, options).finally(allowLogin);
    });
  const login = new Login(settings, settings.batchMode ? undefined : untimed);

  const client = new ssh2.Client();
  let shed = false;
  let refused = false;
  function refuse(...remarks: string[]): void {
    if (!refused) login.refusal(...remarks).then(outcome.reject, outcome.reject);
    refused = true;
  }
  const fail = (why: string): void =>
    refused || login.passwordRefused ? refuse() : outcome.reject(new Dropped(why, shed));
  client.once('ready', outcome.resolve);
  client.once('close', () => fail('the host closed the connection'));
  client.on('change password', () => outcome.reject(new UnreachableError(`the password on ${place} has expired`)));
  client.on('error', (error) => {
    // ssh2 goes on to the next key by itself.
    if (error.level === 'agent') return;
    if (error.level === 'handshake')
      outcome.reject(new UnreachableError(`cannot connect to ${place}: ${error.message}`));
    else if (/too many authentication failures/i.test(error.message)) {
      refuse(TOO_MANY_TRIES);
    } else fail(error.message);
  });
  const abort = (): void => outcome.reject(signal.reason);
  signal.addEventListener('abort', abort);
  try {
    if (wire.stream.destroyed || !wire.stream.writable) throw new Dropped('the host closed the connection');
    allow(connectTimeoutMs, 'answer as an SSH server');
    client.connect({
      sock: wire.stream,
      username: settings.user,
      readyTimeout: 0,
      keepaliveInterval: settings.keepaliveMs,
      keepaliveCountMax: settings.keepaliveCount,
      algorithms: { ...algorithms, serverHostKey: hostKey.algorithms() },
      agent: settings.forwardAgent ? settings.agent : undefined,
      hostVerifier(key: Buffer): boolean {
        try {
          hostKey.verify(key);
          allowLogin();
          return true;
        } catch (error) {
          outcome.reject(error);
          return false;
        }
      },
      authHandler(allowed, partly, proceed): void {
        login
          .next(allowed, partly)
          .then((attempt: AnyAuthMethod | undefined) => (attempt ? proceed(attempt) : refuse()))
          .catch(outcome.reject);
      },
    });
    wire.stream.prependOnceListener('data', (first: Buffer) => {
      shed = isShedding(first.toString());
    });
    signWithoutAsking(client);
    await outcome.promise;
    return client;
  } finally {
    over = true;
    clearTimeout(timer);
    signal.removeEventListener('abort', abort);
  }
}
