import { createPrivateKey, sign as signWith } from 'node:crypto';
import ssh2, { type AnyAuthMethod, type BaseAgent, type Client, type ParsedKey, type SignCallback } from 'ssh2';
import { remembered } from '../../document/remembered.js';
import type { Prompt, UnreachableError } from '../connection.js';
import { type Identity, identities, unlock } from './identities.js';
import { needsPassphrase, refusal, unanswered } from './messages.js';
import { untried } from './needs.js';
import { asksForCode, inTurn } from './questions.js';
import type { Method, Settings } from './settings.js';

type Sign = (data: Buffer, hash: 'sha1' | 'sha256' | 'sha512' | undefined, done: SignCallback) => void;

/** Offers ssh2 one public key, and signs with it only once the host has said that it would do. */
class OneKey extends ssh2.BaseAgent<ParsedKey> {
  constructor(
    private readonly key: ParsedKey,
    private readonly signer: Sign,
  ) {
    super();
  }

  getIdentities(done: (error: undefined, keys: ParsedKey[]) => void): void {
    done(undefined, [this.key]);
  }

  sign(_key: ParsedKey, data: Buffer, options: object, done?: SignCallback): void {
    this.signer(data, (options as { hash?: 'sha256' }).hash, done ?? (() => {}));
  }
}

/** One attempt to log in: which credentials to offer next, and what to say when none was taken. */
export class Login {
  /** Then a dropped connection is not tried again: each wrong password may count towards a lockout. */
  passwordRefused = false;
  private readonly tried: string[] = [];
  private readonly notes: string[] = [];
  private readonly keys: AsyncGenerator<Identity>;
  private readonly spent = new Set<Method>();
  /** What the host allows next. It is not asked beforehand, which would cost a round trip. */
  private allowed: readonly string[] | undefined;
  private last: Method | 'none' | undefined;
  private partly = false;
  private passwordGiven = false;

  constructor(
    private readonly settings: Settings,
    private readonly prompt: Prompt | undefined,
  ) {
    this.keys = identities(settings, (note) => this.notes.push(note));
  }

  async next(allowed: readonly string[] | null, partly: boolean | null): Promise<AnyAuthMethod | undefined> {
    this.allowed = allowed ?? this.allowed;
    this.partly ||= partly === true;
    this.passwordRefused ||= !partly && (this.last === 'password' || this.last === 'keyboard-interactive');
    // A password that was refused one way would be refused the other way too, and count twice towards a lockout.
    if (this.last === 'password' && !partly && allowed?.includes('password')) this.spent.add('keyboard-interactive');
    const { methods, password, identityFiles, user } = this.settings;
    // An agent's many keys could use up MaxAuthTries before a password that the user gave had its turn.
    const passwordFirst = password !== undefined && identityFiles.length === 0;
    const order = passwordFirst ? [...methods.filter((method) => method !== 'publickey'), ...methods] : methods;
    for (const method of order) {
      if (this.spent.has(method) || this.allowed?.includes(method) === false) continue;
      this.last = method;
      const attempt = method === 'publickey' ? await this.nextKey() : this.secret(method);
      if (attempt) return attempt;
    }
    if (this.allowed || this.last === 'none') return undefined;
    this.last = 'none';
    return { type: 'none', username: user };
  }

  async refusal(...remarks: string[]): Promise<UnreachableError> {
    const { settings, allowed = [] } = this;
    return refusal(settings, this.tried, allowed, [...this.notes, ...remarks, ...(await untried(settings, allowed))]);
  }

  private async nextKey(): Promise<AnyAuthMethod | undefined> {
    // Not `for await`, which would close the generator on return.
    for (let step = await this.keys.next(); !step.done; step = await this.keys.next()) {
      const offer = await this.offer(step.value);
      if (!offer) continue;
      this.tried.push(step.value.label);
      const username = this.settings.user;
      return offer instanceof ssh2.BaseAgent
        ? { type: 'agent', username, agent: offer }
        : { type: 'publickey', username, key: offer };
    }
    return undefined;
  }

  private async offer(identity: Identity): Promise<ParsedKey | BaseAgent | undefined> {
    if (identity.kind === 'key') return identity.key;
    if (identity.kind === 'agent') {
      const { key, socket } = identity;
      return new OneKey(key, (data, hash, done) => new ssh2.OpenSSHAgent(socket).sign(key, data, { hash }, done));
    }
    const { file } = identity;
    const { prompt } = this;
    if (!prompt) {
      this.notes.push(needsPassphrase(file.path));
      return undefined;
    }
    const unlocked = async (): Promise<ParsedKey | undefined> => {
      const key = await unlock(file, prompt);
      if (!key) this.notes.push(`The passphrase for ${file.path} was wrong`);
      return key;
    };
    if (!file.publicKey) return unlocked();
    return new OneKey(file.publicKey, (data, hash, done) => {
      unlocked().then((key) => (key ? done(undefined, key.sign(data, hash)) : done(new Error('no passphrase'))), done);
    });
  }

  private secret(method: 'password' | 'keyboard-interactive'): AnyAuthMethod | undefined {
    const { user: username, password } = this.settings;
    // Without a password, the operator is asked only for a second factor, and not once for each host of a fleet.
    if (password === undefined && (method === 'password' || !this.partly || !this.prompt)) return undefined;
    this.spent.add(method);
    this.tried.push(method);
    if (method === 'password') return { type: method, username, password: password ?? '' };
    return {
      type: method,
      username,
      prompt: (_name, instructions, _language, questions, finish): void => {
        this.answer(instructions, questions).then(finish, () => finish(questions.map(() => '')));
      },
    };
  }

  private async answer(instructions: string, questions: readonly ssh2.Prompt[]): Promise<string[]> {
    const { password, place } = this.settings;
    const { prompt } = this;
    const answers: string[] = [];
    for (const { prompt: question, echo } of questions) {
      if (password !== undefined && !this.passwordGiven && !echo && !(asksForCode(question) && prompt)) {
        this.passwordGiven = true;
        answers.push(password);
      } else if (prompt) {
        const text = `${place}: ${instructions} ${question}`.replace(/[\p{Cc} ]+/gu, ' ');
        answers.push(await inTurn(() => prompt(text, { secret: !echo })));
      } else {
        this.notes.push(unanswered(question));
        answers.push('');
      }
    }
    return answers;
  }
}

type Signer = (data: Buffer, done: (signature: Buffer) => void) => void;
type AuthPK = (user: string, key: ParsedKey, algorithm?: string, sign?: Signer) => void;

const RSA_HASHES: Readonly<Record<string, string>> = { 'rsa-sha2-256': 'sha256', 'rsa-sha2-512': 'sha512' };

const readKey = remembered(createPrivateKey);

/** ssh2 has OpenSSL read the key for each signature, which takes far longer than signing. */
function signature(key: ParsedKey, data: Buffer, hash: string | undefined): Buffer {
  return hash || key.type === 'ssh-ed25519' ? signWith(hash, data, readKey(key.getPrivatePEM())) : key.sign(data);
}

/**
 * ssh2 asks whether a key would do before it signs with it. RFC 4252 lets a client sign at once, which saves a round
 * trip. ssh2 has no option for that, so this wraps a private method. Its version is pinned, and a test holds it.
 */
export function signWithoutAsking(client: Client): void {
  const protocol = (client as unknown as { _protocol?: { authPK?: AuthPK } })._protocol;
  const authPK = protocol?.authPK?.bind(protocol);
  if (!protocol || !authPK) return;
  protocol.authPK = (user, key, algorithm, sign) => {
    const signNow: Signer = (data, done) => done(signature(key, data, RSA_HASHES[algorithm ?? '']));
    authPK(user, key, algorithm, sign ?? (key.isPrivateKey() ? signNow : undefined));
  };
}
