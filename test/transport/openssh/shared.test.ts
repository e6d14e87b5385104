// The transport's tests again, with each connection made by the OpenSSH program.
import { describe } from 'vitest';
import { client } from '../hosts.js';

client.name = 'openssh';
describe('ssh', async () => void (await import('../ssh.test.js')));
describe('accounts', async () => void (await import('../accounts.test.js')));
describe('faults', async () => void (await import('../faults.test.js')));
describe('shells', async () => void (await import('../shells.test.js')));
