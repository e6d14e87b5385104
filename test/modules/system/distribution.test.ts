import { expect, test } from 'vitest';
import { distribution } from '../../../src/modules/system/facts/distribution.js';

test.each([
  [
    'ID=ubuntu\nID_LIKE=debian\nVERSION_ID="24.04"\nVERSION_CODENAME=noble',
    ['Ubuntu', '24.04', '24', 'noble', 'Debian'],
  ],
  ['ID="rocky"\nVERSION="9.4 (Blue Onyx)"\nVERSION_ID="9.4"', ['Rocky', '9.4', '9', 'Blue Onyx', 'RedHat']],
  ['NAME="CentOS Stream"\nID="centos"\nVERSION_ID="9"', ['CentOS', '9', '9', 'Stream', 'RedHat']],
  ['ID=alpine\nVERSION_ID=3.20.1', ['Alpine', '3.20.1', '3', 'NA', 'Alpine']],
  ['NAME="New Linux"\nID=new\nID_LIKE="other rhel"\nVERSION_ID=1', ['New Linux', '1', '1', 'NA', 'RedHat']],
])('os-release %j names the distribution and its family', (text, expected) => {
  const facts = distribution.read({
    files: new Map(),
    // Ubuntu has this file too, with the Debian release that it began from.
    file: (path) => ({ '/etc/os-release': text, '/etc/debian_version': '12.5' })[path] ?? '',
    exists: () => false,
    output: () => '',
    warn: () => {},
  });
  const names = [
    'distribution',
    'distribution_version',
    'distribution_major_version',
    'distribution_release',
    'os_family',
  ];
  expect(names.map((name) => facts[name])).toEqual(expected);
});
