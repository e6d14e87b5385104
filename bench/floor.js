// The least that any tool could do: one connection and one shell per host, and one stat and checksum per task.
// node bench/floor.js INVENTORY FOLDER TASKS
import { readFileSync } from 'node:fs';
import ssh2 from 'ssh2';

const [inventory, folder, tasks] = process.argv.slice(2);
const { hosts } = JSON.parse(readFileSync(inventory, 'utf8')).all;

for (const [name, vars] of Object.entries(hosts)) {
  const client = new ssh2.Client();
  client.on('ready', () =>
    client.exec('sh', (error, shell) => {
      if (error) throw error;
      let done = 0;
      let heard = '';
      const ask = () => {
        const file = `${folder}/${name}/d${Math.floor(done / 5)}/app.conf`;
        shell.write(`echo "$(stat -c '%a %u %g' ${file}; sha256sum ${file})end"\n`);
      };
      shell.on('data', (data) => {
        heard += data;
        if (!heard.endsWith('end\n')) return;
        if (!/^640 .*\n[0-9a-f]{64} /.test(heard)) throw new Error(`unexpected answer: ${heard}`);
        heard = '';
        if (++done < Number(tasks)) ask();
        else client.end();
      });
      ask();
    }),
  );
  const privateKey = readFileSync(vars.ansible_ssh_private_key_file);
  client
    .connect({ host: vars.ansible_host, port: vars.ansible_port, username: vars.ansible_user, privateKey })
    .setNoDelay(true);
}
