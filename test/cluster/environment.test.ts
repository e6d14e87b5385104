import { expect, test } from 'vitest';
import { flagsOf, readUnit, withFlags } from '../../src/cluster/reconfigure/environment.js';

const unitOf = (command: string, files: string[], environment = '') =>
  readUnit(
    [
      `ExecStart={ path=/usr/bin/kubelet ; argv[]=/usr/bin/kubelet ${command} ; ignore_errors=no ; pid=7 }`,
      `Environment=${environment}`,
      ...files.map((path) => `EnvironmentFiles=${path} (ignore_errors=yes)`),
    ].join('\n'),
  );

const PACKAGES = unitOf(
  '$KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS',
  ['/flags.env', '/default'],
  '"KUBELET_CONFIG_ARGS=--config=/c.yaml --v=1" OTHER=x',
);

function edit(unit, files: Record<string, string>, flags: Record<string, string | null>) {
  const texts = new Map(Object.entries(files));
  const edited = withFlags(
    unit,
    texts,
    Object.entries(flags).map(([name, value]) => ({ path: [name], value })),
  );
  return { edited: edited && Object.fromEntries(edited), flags: flagsOf(unit, new Map([...texts, ...(edited ?? [])])) };
}

test('a flag leaves the variable that held it, and goes where it wins', () => {
  const files = {
    '/flags.env': 'KUBELET_KUBEADM_ARGS="--a=1 --b 2 --c"\n',
    '/default': '# Mine.\nKUBELET_EXTRA_ARGS=--d=4\nOTHER=--a=0\n',
  };
  expect(edit(PACKAGES, files, { a: '9', b: null, v: '3' })).toEqual({
    edited: {
      '/flags.env': 'KUBELET_KUBEADM_ARGS="--c"\n',
      '/default': '# Mine.\nKUBELET_EXTRA_ARGS="--d=4 --a=9 --v=3"\nOTHER=--a=0\n',
    },
    flags: { config: '/c.yaml', v: '3', a: '9', c: 'true', d: '4' },
  });
});

test("Kubespray's variable of several lines keeps its other flags, and a flag with a longer name stays", () => {
  const unit = unitOf('$KUBELET_ADDRESS $KUBELET_ARGS $KUBELET_CLOUDPROVIDER', ['/env']);
  const text =
    'KUBELET_ADDRESS="--node-ip=192.0.2.1"\nKUBELET_ARGS="--config=/k.yaml \\\n--v=2 \\\n--vmodule=x=1 \\\n"\nKUBELET_CLOUDPROVIDER=""\n';
  const { edited, flags } = edit(unit, { '/env': text }, { v: '4' });
  expect(flags).toEqual({ 'node-ip': '192.0.2.1', config: '/k.yaml', vmodule: 'x=1', v: '4' });
  expect(edited?.['/env']).toMatch(/^KUBELET_ADDRESS="--node-ip=192.0.2.1"\n.*--v=4"\nKUBELET_CLOUDPROVIDER=""\n$/);
});

test.each(['a b', '"quoted"', "it's", '$HOME', '`id`', 'back\\slash', 'two\nlines', 'x\nEVIL=1', ''])(
  'the value %j stays text, and can be taken out again',
  (value) => {
    const files = { '/flags.env': 'KUBELET_KUBEADM_ARGS="--c"\r\n' };
    const { edited = {}, flags } = edit(PACKAGES, files, { x: value });
    expect(flags).toEqual({ config: '/c.yaml', v: '1', c: 'true', x: value });
    expect(edit(PACKAGES, edited, { x: null }).flags).toEqual({ config: '/c.yaml', v: '1', c: 'true' });
  },
);

test('a unit that reads no file has no place for a flag', () => {
  expect(edit(unitOf('--config=/c.yaml', []), {}, { v: '2' }).edited).toBeUndefined();
});
