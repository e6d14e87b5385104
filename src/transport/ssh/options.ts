import { parse } from 'ssh-config';
import { UnreachableError } from '../connection.js';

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
  PreferredAuthentications ProxyCommand ProxyJump PubkeyAuthentication ServerAliveCountMax ServerAliveInterval
  StrictHostKeyChecking User UserKnownHostsFile`);

/** These are about terminals, multiplexing or tuning, and change neither who is reached nor how safely. */
const HARMLESS = names(`
  AddKeysToAgent CanonicalDomains CanonicalizeFallbackLocal CanonicalizeMaxDots CanonicalizePermittedCNAMEs CheckHostIP
  ClearAllForwardings Compression CompressionLevel ControlMaster ControlPath ControlPersist EnableEscapeCommandline
  EscapeChar ExitOnForwardFailure FingerprintHash ForwardX11 ForwardX11Timeout ForwardX11Trusted GatewayPorts
  GSSAPIAuthentication GSSAPIDelegateCredentials GSSAPIKeyExchange GSSAPITrustDns IPQoS LogLevel LogVerbose
  NumberOfPasswordPrompts ObscureKeystrokeTiming Protocol PubkeyAcceptedAlgorithms PubkeyAcceptedKeyTypes RekeyLimit
  RequestTTY SendEnv SyslogFacility TCPKeepAlive UpdateHostKeys UseKeychain UseRoaming VisualHostKey WarnWeakCrypto
  XAuthLocation`);

const UNSUPPORTED = names(`
  BindInterface CanonicalizeHostname CASignatureAlgorithms CertificateFile ChannelTimeout DynamicForward
  EnableSSHKeysign ForkAfterAuthentication HostbasedAcceptedAlgorithms HostbasedAuthentication KbdInteractiveDevices
  KnownHostsCommand LocalCommand LocalForward NoHostAuthenticationForLocalhost PermitLocalCommand PermitRemoteOpen
  PKCS11Provider ProxyUseFdpass RemoteCommand RemoteForward RequiredRSASize RevokedHostKeys SecurityKeyProvider
  SessionType SetEnv StdinNull StreamLocalBindMask StreamLocalBindUnlink Tag Tunnel TunnelDevice VerifyHostKeyDNS`);

export const OPTION_NAMES: readonly string[] = [...HONOURED, ...HARMLESS, ...UNSUPPORTED];

const KNOWN = new Set(OPTION_NAMES.map((name) => name.toLowerCase()));
const ACCEPTED = new Set([...HONOURED, ...HARMLESS].map((name) => name.toLowerCase()));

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
    const [parsed] = parse(`${written} ${value}`);
    const words = parsed && 'value' in parsed ? parsed.value : '';
    return { ...option, words: typeof words === 'string' ? [words] : words.map((word) => word.val) };
  } catch {
    throw badOption(option, 'has an unclosed quote or lacks a value');
  }
}
