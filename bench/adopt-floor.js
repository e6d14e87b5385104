// The least that reading a cluster takes over ssh2: adopt's own requests, sent as they are, and the answers thrown away.
// node bench/adopt-floor.js PLAN
import { readFileSync } from 'node:fs';
import ssh2 from 'ssh2';

const { port, key, first, addresses, cluster, node } = JSON.parse(readFileSync(process.argv[2], 'utf8'));
const privateKey = readFileSync(key);

const open = (host) =>
  new Promise((resolve, reject) => {
    const client = new ssh2.Client().on('error', reject);
    client.on('ready', () => client.exec('sh', (error, shell) => (error ? reject(error) : resolve({ client, shell }))));
    client.connect({ host, port, username: 'root', privateKey }).setNoDelay(true);
  });

/** Each probe's answer ends with a mark that begins with a record separator. */
const ask = ({ shell }, { text, marks }) =>
  new Promise((resolve) => {
    let left = marks;
    shell.stderr.resume();
    shell.removeAllListeners('data').on('data', (data) => {
      left -= data.toString('latin1').split('\x1e').length - 1;
      if (left <= 0) resolve();
    });
    shell.write(text);
  });

const source = await open(first);
await ask(source, cluster);
const queue = [first, ...addresses];
const opened = [];
const read = async () => {
  for (let host = queue.shift(); host; host = queue.shift()) {
    const link = host === first ? source : await open(host);
    opened.push(link);
    await ask(link, node);
  }
};
await Promise.all(Array.from({ length: 50 }, read));
for (const { client } of opened) client.end();
