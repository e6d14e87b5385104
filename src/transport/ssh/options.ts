import { parse } from 'ssh-config';
import { UnreachableError } from '../connection.js';
import { USE_OPENSSH } from './messages.js';

/** One line of ssh_config, or one `-o`. */
export interface Option {
  /** In lower case. */
  readonly name: string;
  readonly written: string;
  readonly words: readonly string[];
  /** `file:line`, or "the SSH arguments". */
  readonly origin: string;
}

function names(text: string): string[] {
  return text.trim().split(/\s+/);
}

const HONOURED = names(`
  AddressFamily BatchMode BindAddress ChallengeResponseAuthentication Ciphers ConnectionAttempts ConnectTimeout
  ForwardAgent GlobalKnownHostsFile HashKnownHosts HostKeyAlgorithms HostKeyAlias HostName IdentitiesOnly IdentityAgent
  IdentityFile IgnoreUnknown KbdInteractiveAuthentication KexAlgorithms MACs PasswordAuthentication Port
  PreferredAuthentications ProxyCommand ProxyJump PubkeyAuthentication RequiredRSASize ServerAliveCountMax
  ServerAliveInterval StrictHostKeyChecking Tag User UserKnownHostsFile`);

/** These are about terminals, multiplexing or tuning, and change neither who is reached nor how safely. */
const HARMLESS = names(`
  AddKeysToAgent CanonicalDomains CanonicalizeFallbackLocal CanonicalizeMaxDots CanonicalizePermittedCNAMEs CheckHostIP
  ClearAllForwardings Compression CompressionLevel ControlMaster ControlPath ControlPersist EnableEscapeCommandline
  EscapeChar ExitOnForwardFailure FingerprintHash ForwardX11 ForwardX11Timeout ForwardX11Trusted GatewayPorts
  GSSAPIAuthentication GSSAPIDelegateCredentials GSSAPIKeyExchange GSSAPITrustDns IPQoS LogLevel LogVerbose
  NumberOfPasswordPrompts ObscureKeystrokeTiming Protocol PubkeyAcceptedAlgorithms PubkeyAcceptedKeyTypes RekeyLimit
  RequestTTY SendEnv SyslogFacility TCPKeepAlive UpdateHostKeys UseKeychain UseRoaming VisualHostKey WarnWeakCrypto
  XAuthLocation`);

/** These tune a kind of login that ssh2 never makes. A system-wide crypto policy sets them for every host. */
const MOOT = names(`
  CASignatureAlgorithms GSSAPIClientIdentity GSSAPIKexAlgorithms GSSAPIRenewalForcesRekey GSSAPIServerIdentity
  HostbasedAcceptedAlgorithms HostbasedKeyTypes SecurityKeyProvider`);

/** These decide who is reached, or how the two ends prove who they are. Only the OpenSSH program knows them. */
const FOREIGN = names(`
  BindInterface CanonicalizeHostname CertificateFile HostbasedAuthentication KbdInteractiveDevices KnownHostsCommand
  NoHostAuthenticationForLocalhost PKCS11Provider ProxyUseFdpass RefuseConnection RevokedHostKeys VerifyHostKeyDNS`);

const UNSUPPORTED = names(`
  ChannelTimeout DynamicForward EnableSSHKeysign ForkAfterAuthentication LocalCommand LocalForward PermitLocalCommand
  PermitRemoteOpen RemoteCommand RemoteForward SessionType SetEnv StdinNull StreamLocalBindMask StreamLocalBindUnlink
  Tunnel TunnelDevice`);

export const OPTION_NAMES: readonly string[] = [...HONOURED, ...HARMLESS, ...MOOT, ...FOREIGN, ...UNSUPPORTED];

/** Where tsplay does not wait for ever, as ssh would. A host that has answered is slow and not gone, so it gets longer. */
export const DEFAULTS = { connectTimeoutMs: 10_000, loginTimeoutMs: 60_000, keepaliveMs: 15_000 } as const;

const lowerCase = (list: readonly string[]): Set<string> => new Set(list.map((name) => name.toLowerCase()));
const KNOWN = lowerCase(OPTION_NAMES);
const ACCEPTED = lowerCase([...HONOURED, ...HARMLESS, ...MOOT]);
const FOR_OPENSSH = lowerCase(FOREIGN);

export function isForeign(option: Option): boolean {
  return FOR_OPENSSH.has(option.name) && isIgnored(option);
}

/** A setting that ssh2 cannot go on without, and that the OpenSSH program may know. */
export class Unsupported extends UnreachableError {
  constructor(readonly what: string) {
    super(`${what} needs the OpenSSH program: install it, and ${USE_OPENSSH}`);
  }
}

export function isKnown(option: Option): boolean {
  return KNOWN.has(option.name);
}

/** Whether the user should hear that the option has no effect. Turning off what is not there needs no warning. */
export function isIgnored(option: Option): boolean {
  return !ACCEPTED.has(option.name) && !(isKnown(option) && /^(no|none|false)$/i.test(option.words[0] ?? ''));
}

export function badOption(option: Pick<Option, 'origin' | 'written'>, problem: string): UnreachableError {
  return new UnreachableError(`${option.origin}: ${option.written} ${problem}`);
}

/** Reads `Name value` or `Name=value`. */
export function parseOption(line: string, origin: string): Option {
  const [, written = '', value = ''] = /^([^\s=]*)\s*=?\s*(.*)$/s.exec(line.trim()) ?? [];
  const option = { name: written.toLowerCase(), written, origin };
  if (value === '') throw badOption(option, 'needs a value');
  // A command goes to the shell exactly as written, which the library does not keep.
  if (option.name === 'proxycommand') return { ...option, words: [value] };
  try {
    // The library refuses an empty word, as in `Match command ""`, so a NUL stands in for one.
    const [parsed] = parse(`${written} ${value.replace(/(?<=^|[\s=])""(?=\s|$)/g, '\0')}`);
    const words = parsed && 'value' in parsed ? parsed.value : '';
    const texts = typeof words === 'string' ? [words] : words.map((word) => word.val);
    return { ...option, words: texts.map((word) => word.replace('\0', '')) };
  } catch {
    throw badOption(option, 'has an unclosed quote or lacks a value');
  }
}
