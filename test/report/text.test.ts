import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { criticalPath } from '../../src/report/critical-path.js';
import { TextReport } from '../../src/report/text.js';
import { hostList } from '../../src/report/words.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const hosts = (count: number) => Array.from({ length: count }, (_, index) => `node${index + 1}`);
const AT = { file: 'play.yaml', line: 4, column: 3 };

function screen(size?: { columns: number; rows: number }) {
  const writes: string[] = [];
  const report = new TextReport({
    write: (text) => writes.push(text),
    size: size && (() => size),
    color: false,
    verbose: false,
    retry: () => 'again',
    now: () => Date.now(),
  });
  const send = (type: string, step: number, host: string, more = {}) =>
    report.onEvent({ type, step, host, task: `task ${step}`, role: null, ...more } as never);
  const end = (step: number, host: string, more = {}) =>
    send('task', step, host, { status: 'ok', durationMs: 1, startMs: 0, module: 'command', at: AT, ...more });
  /** The rows of the live view as they were last drawn. */
  const view = () => writes.at(-1)?.split('\x1b[?7l\n')[1]?.split('\x1b[?7h')[0].split('\n');
  return { report, writes, send, end, view, text: () => writes.join('') };
}

test.each([
  ['b a', 'a, b'],
  ['n10 n9 n8 n7 n12', 'n[7:10], n12'],
  ['n08.x n09.x n10.x n11.x n1.y', 'n[08:11].x, n1.y'],
  ['n1 n02 n3 n4 n5', 'n1, n02, n3, n4, n5'],
])('the hosts %s are listed as %s', (names, listed) => {
  expect(hostList(names.split(' '))).toBe(listed);
});

test('500 hosts that go through 50 slots share one line, and one write', () => {
  const { report, send, end, writes } = screen();
  for (let from = 0; from < 500; from += 50) {
    for (const host of hosts(500).slice(from, from + 50)) send('start', 1, host);
    for (const host of hosts(500).slice(from, from + 50)) end(1, host, host === 'node7' ? { status: 'changed' } : {});
  }
  report.close();
  expect(writes).toEqual(['ok       task 1  (node[1:6], node[8:500])\nchanged  task 1  (node7)\n']);
});

test('a log does not wait long for a slow host, and says that it is still running', () => {
  const { send, end, text } = screen();
  for (const host of hosts(2)) send('start', 1, host);
  end(1, 'node1');
  vi.advanceTimersByTime(4000);
  expect(text()).toBe('');
  vi.advanceTimersByTime(32_000);
  expect(text()).toBe('ok       task 1  (node1)\nrunning  task 1  (node2) for 35.0s\n');
});

test('hosts that skip a role share a line, though the screen is drawn between them', () => {
  const { report, end, text } = screen();
  report.onEvent({ type: 'play', play: 'p', hosts: hosts(3), brief: true } as never);
  for (const host of hosts(3)) {
    end(1, host, { status: 'skipped', reason: 'not due', skippedWith: { kind: 'role', name: 'os' } });
    vi.advanceTimersByTime(100);
  }
  vi.advanceTimersByTime(100);
  expect(text().match(/^skipped.*/gm)).toEqual([
    expect.stringMatching(/os +\((node1, node2, node3|node\[1:3\])\) not due/),
  ]);
});

test("a host's lines stay in order when it runs ahead of the others", () => {
  const { report, send, end, text } = screen();
  for (const host of hosts(2)) send('start', 1, host);
  end(1, 'node1');
  end(2, 'node1', { startMs: 1 });
  end(1, 'node2');
  report.close();
  expect(text()).toBe('ok       task 1  (node1)\nok       task 2  (node1)\nok       task 1  (node2)\n');
});

test('a failed assert says which test failed, and a list that debug prints gets a line for each item', () => {
  const { report, end, text } = screen();
  end(1, 'node1', { status: 'failed', reason: 'Assertion failed', result: { assertion: 'a == b' } });
  end(2, 'node1', { module: 'debug', result: { msg: ['one', 'two'] } });
  report.close();
  expect(text()).toMatch(/Assertion failed\n +assertion: a == b\n.*\n.*\n +one\n +two\n$/);
});

test('a step that a host runs twice is reported twice', () => {
  const { report, end, text } = screen();
  end(1, 'node1', { status: 'changed' });
  end(1, 'node1');
  report.close();
  expect(text()).toBe('changed  task 1  (node1)\nok       task 1  (node1)\n');
});

test('the live view shows running tasks, their time, transfers and retries', () => {
  const { send, view } = screen({ columns: 80, rows: 24 });
  for (const host of hosts(2)) send('start', 1, host);
  send('progress', 1, 'node1', { sent: 2 ** 20, total: 2 ** 22 });
  send('retry', 1, 'node2', { attempt: 1, attempts: 4 });
  vi.advanceTimersByTime(2500);
  expect(view()).toEqual([
    expect.stringMatching(/^. task 1 {2}2\.5s {2}node1, node2$/),
    '    node1  █████░░░░░░░░░░░░░░░  25%  1.0 of 4.0 MiB',
    '    node2  try 2 of 4',
    '2.5s',
  ]);
});

test.each([
  [80, 24, 1],
  [80, 24, 60],
  [60, 8, 60],
])('the live view fits %i x %i with 500 hosts in %i tasks', (columns, rows, steps) => {
  const { send, view, report, writes } = screen({ columns, rows });
  for (const [index, host] of hosts(500).entries()) {
    send('start', index % steps, host, { task: 'a long name '.repeat(20) });
    send('progress', index % steps, host, { sent: 1, total: 2 });
  }
  vi.advanceTimersByTime(100);
  expect(view()?.length).toBeLessThan(rows - 1);
  expect(view()?.join('\n')).toMatch(steps === 1 ? /497 more .* 50%/ : /and \d+ more tasks/);
  for (const row of view() ?? []) expect(row.length).toBeLessThanOrEqual(columns);
  report.close();
  expect(writes.at(-1)).toBe('\r\x1b[J');
});

test('nothing is written while a question is open, and nothing is lost', async () => {
  const { report, send, end, writes, text } = screen({ columns: 80, rows: 24 });
  send('start', 1, 'node1');
  vi.advanceTimersByTime(100);
  await report.pausedFor(async () => {
    end(1, 'node1');
    vi.advanceTimersByTime(1000);
    expect(writes.slice(1)).toEqual(['\r\x1b[J']);
  });
  vi.advanceTimersByTime(100);
  expect(text()).toContain('ok       task 1  (node1)');
});

test('the critical path leaves out the branch that had time to spare', () => {
  const times = { first: [0, 10], quick: [10, 5], slow: [10, 50], last: [60, 5] };
  const tasks = Object.entries(times).map(([task, [startMs, durationMs]]) => ({ task, startMs, durationMs }));
  expect(criticalPath(tasks as never).map(({ task }) => task)).toEqual(['first', 'slow', 'last']);
});
