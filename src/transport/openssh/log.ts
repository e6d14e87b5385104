const KEPT_LINES = 200;

/** What ssh says at LogLevel DEBUG1, from which the progress of a login and the cause of its failure are read. */
export class Log {
  loggedIn = false;
  /** The host has answered as an SSH server. */
  greeted = false;
  /** The host has taken one credential, and wants another. */
  partly = false;
  /** Its type and fingerprint. */
  hostKey: string | undefined;
  /** The methods that the host last said it would take. */
  allowed: string[] = [];
  readonly tried = new Set<string>();
  /** Lines that are not for debugging: errors of ssh and of a ProxyCommand, and the host's banner. */
  said: string[] = [];
  private debug: string[] = [];

  add(line: string): void {
    const text = /^debug\d: (.*)/.exec(line)?.[1];
    this.partly ||= /^Authenticated .*with partial success/.test(line);
    if (text === undefined) {
      const clean = line.replace(/\p{Cc}/gu, ' ').trim();
      if (clean) this.said = [...this.said.slice(-KEPT_LINES), clean];
    } else if (!this.loggedIn) this.follow(text);
  }

  /** The first match in any line. */
  find(pattern: RegExp): RegExpExecArray | undefined {
    return [...this.said, ...this.debug].map((line) => pattern.exec(line)).find(Boolean) ?? undefined;
  }

  /** Why a connection that was up has ended, if ssh has said. */
  loss(): string | undefined {
    if (this.find(/^Timeout, server .* not responding/)) return 'Keepalive timeout';
    return this.said.findLast((line) => !/^(Transferred:|Bytes per second:|channel \d+:)/.test(line));
  }

  private follow(text: string): void {
    this.debug = [...this.debug.slice(-KEPT_LINES), text];
    this.greeted ||= text.startsWith('Remote protocol version');
    this.hostKey = /^Server host (?:key|certificate): (\S+ [^\s,]+)/.exec(text)?.[1] ?? this.hostKey;
    this.allowed = /^Authentications that can continue: (.*)/.exec(text)?.[1]?.split(',') ?? this.allowed;
    const [, name, type] = /^Offering public key: (.*) (\S+) (?:SHA256|MD5):/.exec(text) ?? [];
    if (type) this.tried.add(`${name || type}${type.endsWith('-CERT') ? ' (a certificate)' : ''}`);
    if (text.startsWith('Entering interactive session')) {
      this.loggedIn = true;
      this.said = [];
      this.debug = [];
    }
  }
}
