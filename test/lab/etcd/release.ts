import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { cached, sha256 } from '../build/cache.js';
import { mirror } from '../build/debian.js';
import { tar } from '../build/tar.js';
import { DEBIAN_KEYRING } from '../build/tools.js';
import { run } from '../process.js';

const SUITE = 'trixie';

/** An `artifact_dir` with etcd 3.5, which the Debian release after the guests' has. Its programs run on theirs too. */
export async function nextMinorRelease(): Promise<{ artifact_dir: string; etcd_version: string }> {
  const artifactDir = await cached('etcd-next', SUITE, async (folder) => {
    const work = join(folder, 'work');
    for (const name of ['lists/partial', 'parts']) mkdirSync(join(work, name), { recursive: true });
    const [url] = await mirror();
    if (!url) throw new Error('apt names no Debian mirror to take etcd 3.5 from');
    writeFileSync(join(work, 'sources.list'), `deb [signed-by=${DEBIAN_KEYRING}] ${url} ${SUITE} main\n`);
    const places = {
      'Etc::sourcelist': 'sources.list',
      'Etc::sourceparts': 'parts',
      'State::lists': 'lists',
      Cache: '.',
    };
    const apt = ['apt-get', ...Object.entries(places).map(([name, path]) => `-oDir::${name}=${join(work, path)}`)];
    await run([...apt, 'update']);
    await run([...apt, 'download', 'etcd-server', 'etcd-client'], { cwd: work });
    const debs = readdirSync(work).filter((name) => name.endsWith('.deb'));
    for (const deb of debs) await run(['dpkg-deb', '-x', deb, '.'], { cwd: work });

    const [version = ''] = /3\.5\.\d+/.exec(debs.join()) ?? [];
    const name = `etcd-v${version}-linux-amd64`;
    const entries = ['etcd', 'etcdctl', 'etcdutl'].map((file) => [`${name}/${file}`, join(work, 'usr/bin', file)]);
    const archive = gzipSync(await tar(Object.fromEntries(entries)), { level: 1 });
    const place = join(folder, 'etcd', version, 'amd64');
    mkdirSync(place, { recursive: true });
    writeFileSync(join(place, `${name}.tar.gz`), archive);
    writeFileSync(join(place, `${name}.tar.gz.sha256`), sha256(archive));
    rmSync(work, { recursive: true });
  });
  const [version = ''] = readdirSync(join(artifactDir, 'etcd'));
  return { artifact_dir: artifactDir, etcd_version: version };
}
