// SSH servers on loopback that answer probes from recordings. They execute nothing.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import ssh2 from 'ssh2';
import { askNode } from '../../src/cluster/adopt/node.js';
import { askSource } from '../../src/cluster/adopt/source.js';
import { DISTRIBUTIONS, type DistributionName } from '../../src/cluster/distributions.js';
import type { Answer, Answers } from '../../src/cluster/observe/answers.js';
import { hostAddress, makeKey } from './sshd.js';

export interface RecordedHost {
  readonly name: string;
  readonly distribution?: DistributionName;
  /** The answers about the host, and on a control-plane host those about the cluster. */
  readonly host: Answers<string>;
  readonly cluster?: Answers<string>;
  /** How long each answer takes, if not as long as the others'. With Infinity none comes. */
  readonly delayMs?: number;
  /** The answer to a request that would run something. Without one, the host hangs up. */
  readonly runs?: (request: string) => Answer | undefined;
}

const ASK_END = String.raw`printf '\000\001%s\000\001' "$?"; printf '\000\001' >&2`;
const SURVEY_END = String.raw`printf '\000\001%s\001\000' "$?"`;
/** Taking a lock, which is always free, and letting it go. */
const LOCK = /\.lock'? id=|tag=; record "\$file"/;
const NOTHING: Answer = { rc: 0, out: '', err: '' };

const questionsIn = (script: string): string[] =>
  script
    .replace(/^.*\n/, '')
    .split(ASK_END)
    .slice(0, -1)
    .map((text) => text.trim());

const printed = (answers: readonly Answer[]) => ({
  rc: 0,
  stdout: Buffer.from(answers.map(({ out, rc }) => `${out}\0\x01${rc}\0\x01`).join('')),
  stderr: Buffer.from(answers.map(({ err }) => `${err}\0\x01`).join('')),
});

/** The name of each question by its text, learnt from a host that answers each with the question itself. */
async function questionNames(name: DistributionName, timeout: number) {
  const echo = { probe: async ({ text }) => printed(questionsIn(text).map((out) => ({ ...NOTHING, out }))) };
  const names = (answers: Answers<string>) => new Map(Object.entries(answers).map(([key, { out }]) => [out, key]));
  const source = await askSource(echo, timeout);
  const each = source.each.find(({ distribution }) => distribution.name === name);
  return {
    host: names({ ...(await askNode(echo, DISTRIBUTIONS[name], async () => ({}))).answers, ...source.own }),
    cluster: names(each?.cluster.answers ?? {}),
  };
}

/** What the facts and the state of services are read from, for a Debian machine on which all is running. */
function factOf(question: string, name: string, address: string): string {
  const facts: [string, string][] = [
    [
      "grep -as '' /dev/null",
      '/etc/os-release:ID=debian\n/etc/os-release:VERSION_ID="12"\n/proc/1/comm:systemd\n/proc/meminfo:SwapTotal: 0 kB\n/sys/class/net/eth0/mtu:1500\n',
    ],
    ['is-enabled', 'enabled\n'],
    ['systemctl', 'LoadState=loaded\nActiveState=active\nUnitFileState=enabled\nNeedDaemonReload=no\n'],
    ['uname -snrvm', `Linux ${name} 6.1.0 #1 SMP x86_64\n`],
    ["date '+%Y", `2026 01 01 00 00 00 ${Math.floor(Date.now() / 1000)}\n`],
    ['ip -o addr', `2: eth0    inet ${address}/24 scope global eth0\n`],
    ['ip -4 route', `192.0.2.1 dev eth0 src ${address} uid 0\n`],
  ];
  return facts.find(([sign]) => question.includes(sign))?.[1] ?? '';
}

/** The clock is this machine's, and the host holds no certificate that could run out. */
function unrecorded(question: string): Answer {
  if (question === 'date +%s') return { ...NOTHING, out: `${Math.floor(Date.now() / 1000)}\n` };
  return question.includes("printf 'folder ") ? { ...NOTHING, out: 'folder \netcd \nours \n' } : NOTHING;
}

/** Host n of `hosts`, from 1, listens on `hostAddress(n)`. A null one does not. Each answer takes `delayMs`. */
export async function startRecordedHosts(hosts: readonly (RecordedHost | null)[], { delayMs = 0 } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'tsplay-recorded-'));
  const [privateKeyFile, knownHostsFile] = [join(folder, 'id'), join(folder, 'known_hosts')];
  makeKey(privateKeyFile);
  const hostKey = makeKey(join(folder, 'host'));
  const names = Object.fromEntries(
    await Promise.all(Object.values(DISTRIBUTIONS).map(async ({ name }) => [name, await questionNames(name, 30)])),
  );
  /** Every request but a lock's, as the host that got it and the scripts in it. One that is not a batch of probes has none. */
  const requests: { host: string; scripts: string[] }[] = [];
  const logins: string[] = [];
  const sockets = new Set<Socket>();
  let port = 0;

  function answer(recorded: RecordedHost, address: string, script: string) {
    if (script.includes(SURVEY_END)) {
      const facts = script
        .split(SURVEY_END)
        .slice(0, -1)
        .map((text) => `${factOf(text, recorded.name, address)}\0\x010\x01\0`);
      return { stdout: facts.join(''), stderr: '' };
    }
    const known = names[recorded.distribution ?? 'kubeadm'];
    const own = {
      name: { ...NOTHING, out: `${recorded.name}\n` },
      connection: { ...NOTHING, out: `SSH_CONNECTION=127.0.0.1 1 ${address} ${port}\n` },
    };
    const answers = questionsIn(script).map((text) => {
      if (text === 'id -u') return { ...NOTHING, out: '0\n' };
      const ofHost = { ...own, ...recorded.host }[known.host.get(text)];
      return recorded.cluster?.[known.cluster.get(text)] ?? ofHost ?? unrecorded(text);
    });
    return printed(answers);
  }

  function serve(recorded: RecordedHost, address: string, channel: ssh2.ServerChannel): void {
    let heard = '';
    channel.on('end', () => {
      channel.exit(0);
      channel.end();
    });
    channel.setEncoding('utf8').on('data', (data: string) => {
      heard += data;
      if (!/<\/dev\/null\n$|%03d.*\}\n$/.test(heard)) return;
      const request = heard;
      heard = '';
      const token = /\\036(\w{24})%03d/.exec(request)?.[1];
      const probes = request.endsWith('}; } </dev/null\n')
        ? [...request.matchAll(/\(eval ('[^']*'(?:\\''[^']*')*)\); printf/g)]
        : [];
      const scripts = probes.map(([, quoted = '']) => quoted.slice(1, -1).replaceAll(`'\\''`, "'"));
      const isLock = LOCK.test(request);
      if (!isLock) requests.push({ host: recorded.name, scripts });
      const ready = request.includes(`${token}rdy`) ? `\x1e${token}rdy` : '';
      if (scripts.length === 0 && !isLock) {
        const ran = recorded.runs?.(request);
        if (!ran) return void channel.close();
        channel.stderr.write(`${ready}${ran.err}\x1e${token}000\x1e${token}idl`);
        return void channel.write(`${ready}${ran.out}\x1e${token}${String(ran.rc).padStart(3, '0')}\x1e${token}idl`);
      }
      const outputs = isLock ? [printed([])] : scripts.map((script) => answer(recorded, address, script));
      const wait = isLock ? delayMs : (recorded.delayMs ?? delayMs);
      if (wait === Infinity) return void [channel, channel.stderr].map((stream) => ready && stream.write(ready));
      setTimeout(() => {
        channel.stderr.write(ready + outputs.map(({ stderr }) => `${stderr}\x1e${token}000`).join(''));
        channel.write(ready + outputs.map(({ stdout }) => `${stdout}\x1e${token}000`).join(''));
      }, wait);
    });
  }

  const servers = [];
  const hostKeys = [readFileSync(join(folder, 'host'))];
  for (const [index, recorded] of hosts.entries()) {
    const address = hostAddress(index + 1);
    if (!recorded) continue;
    const ssh = new ssh2.Server({ hostKeys }, (client) =>
      client
        .on('error', () => undefined)
        .on('authentication', (login) => {
          if (login.method === 'none') return login.reject(['publickey', 'password']);
          logins.push(`${login.username}@${recorded.name}`);
          login.accept();
        })
        .on('session', (accept) => accept().on('exec', (start) => serve(recorded, address, start())))
        .on('tcpip', (accept, reject, { destIP, destPort }) => {
          const target = servers.find((each) => each.address().address === destIP && destPort === port);
          if (!target) return reject();
          logins.push(`${recorded.name} -> ${destIP}`);
          target.emit('connection', accept());
        }),
    );
    const server = createServer({ noDelay: true }, (socket) => {
      sockets.add(socket);
      ssh.injectSocket(socket);
    });
    await once(server.listen(port, address), 'listening');
    port = (server.address() as AddressInfo).port;
    servers.push(server);
  }
  writeFileSync(knownHostsFile, `[127.0.*]:${port} ${hostKey}\n`);
  return {
    port,
    privateKeyFile,
    knownHostsFile,
    requests,
    logins,
    /** The flags of a command that logs in to them. */
    flags: [
      '--private-key',
      privateKeyFile,
      '--ssh-common-args',
      `-F /dev/null -o UserKnownHostsFile=${knownHostsFile} -o IdentityAgent=none`,
    ],
    stop(): void {
      for (const server of servers) server.close();
      for (const socket of sockets) socket.destroy();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
