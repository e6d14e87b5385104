import type { Prompt } from '../connection.js';
import type { Services } from '../link.js';
import { needsPassphrase, trustQuestion, unanswered } from '../ssh/messages.js';
import { asksForCode, inTurn } from '../ssh/questions.js';
import { refused, unconfirmed } from './failure.js';
import type { Log } from './log.js';
import type { Question } from './master.js';
import type { Plan } from './plan.js';

/** The last passphrase that was typed for each key, which the other hosts try first. */
const passphrases = new Map<string, string>();
/** The host keys that the operator has trusted, for logins that are already waiting with the same question. */
const trusted = new Set<string>();

/**
 * Answers what ssh asks during one login. Where there is no answer this throws, which ends the login: left alone, ssh
 * would send an empty password, and that counts towards a lockout.
 */
export class Answers {
  readonly notes: string[] = [];
  private readonly prompt: Prompt | undefined;
  private readonly given = new Map<string, string>();

  constructor(
    private readonly plan: Plan,
    private readonly services: Services,
  ) {
    this.prompt = plan.batchMode ? undefined : services.prompt;
  }

  async to({ text, kind, own }: Question, log: Log): Promise<string> {
    const { plan, prompt } = this;
    if (kind === 'none') {
      this.services.warn(`${plan.place}: ${text}`);
      return '';
    }
    const key = /^Enter passphrase for (?:key )?['"]?(.*?)['"]?: *$/.exec(text)?.[1];
    if (key !== undefined) return this.passphrase(key);
    if (own && text.startsWith('The authenticity of host')) return this.confirmHostKey(log);
    const fromHost = own && log.allowed.length > 0 && !/^Enter PIN for/.test(text);
    if (fromHost && plan.password !== undefined && !log.tried.has('password') && !(asksForCode(text) && prompt)) {
      log.tried.add('password');
      return plan.password;
    }
    // The operator is asked only for a second factor, and not for a password for each host of a fleet.
    const askable = !fromHost || log.partly || asksForCode(text);
    if (askable && prompt) {
      const question = `${plan.place}: ${text}`.replace(/(?:(?!\n)[\p{Cc} ])+/gu, ' ');
      return inTurn(() => prompt(question, { secret: kind !== 'confirm' && !text.includes('(yes/no') }));
    }
    throw await refused(log, plan, askable ? [...this.notes, unanswered(text)] : this.notes);
  }

  /** An empty answer makes ssh go on to its next key. */
  private passphrase(key: string): Promise<string> {
    return inTurn(async () => {
      const { prompt } = this;
      const known = passphrases.get(key);
      if (known !== undefined && known !== this.given.get(key)) this.given.set(key, known);
      else if (prompt) {
        const typed = await prompt(`Passphrase for ${key}: `, { secret: true });
        passphrases.set(key, typed);
        this.given.set(key, typed);
      } else {
        this.notes.push(needsPassphrase(key));
        return '';
      }
      return this.given.get(key) ?? '';
    });
  }

  private confirmHostKey(log: Log): Promise<string> {
    return inTurn(async () => {
      const question = trustQuestion(this.plan.place, log.hostKey ?? '');
      const decision = `${this.plan.knownHosts} ${question}`;
      if (trusted.has(decision)) return 'yes';
      const answer = (await this.prompt?.(question, { secret: false }))?.trim() ?? 'no';
      if (!/^y(es)?$/i.test(answer) && answer !== log.hostKey?.split(' ')[1]) throw unconfirmed(log, this.plan);
      trusted.add(decision);
      return 'yes';
    });
  }
}
