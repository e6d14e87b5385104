// Filling an `artifact_dir` with the images of the lab's registry.
import { installTools } from './build/tools.js';
import { type Lab, REGISTRIES } from './lab.js';
import type { Run } from './tsplay.js';

/** Runs the modules of fetch-artifacts.yaml on the present inventory. The bundle has its programs already. */
export async function fetchImages(lab: Lab): Promise<Run> {
  await installTools({ skopeo: 'skopeo' });
  const location = `127.0.0.1:${lab.registries.main.localPort}`;
  lab.file(
    '.config/containers/registries.conf',
    `[[registry]]\nprefix = "${REGISTRIES.main}"\nlocation = "${location}"\ninsecure = true\n`,
  );
  const tasks = [
    { images_for_site: {}, register: 'site' },
    { image_fetch: { name: '{{ item.name }}', arch: '{{ item.arch }}' }, loop: '{{ site.images }}' },
  ];
  const playbook = lab.file('fetch.yaml', JSON.stringify([{ hosts: 'localhost', gather_facts: false, tasks }]));
  return lab.apply([playbook], { env: { HOME: lab.folder } });
}
