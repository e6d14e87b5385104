import { randomInt } from 'node:crypto';
import { type Dict, isDict } from '../../document/value.js';
import { toText } from '../../template/text.js';
import type { Output } from '../../transport/connection.js';
import { type Script, sh } from '../../transport/script.js';
import { splitFields } from '../files/inspect.js';
import { hostPath } from '../files/path.js';
import { type Context, type Host, type Result, succeeded, TaskFailure } from '../module.js';
import { type Command, commandResult, outputFields } from './outcome.js';
import { keepTrying, knock } from './patience.js';

const FORMAT = 1;
/** A job that ended longer ago than this is deleted when the next one starts. */
const KEPT_DAYS = 7;

interface JobCommand extends Command {
  /** Set if it is a Python module, which prints its result. */
  readonly isModule?: boolean;
}

/** The file `job.json` in a job's folder. Beside it are stdout, stderr, pid and, once it is over, end. */
interface JobRecord extends JobCommand {
  readonly version: number;
  readonly limit: number;
}

function jobFolder(context: Context, id: string): Script {
  if (!/^j?\d+\.\d+$/.test(id)) throw new TaskFailure(`"${id}" is not the id of a job`);
  const shared = ansibleFolder(context);
  // A folder of its own in there, since old jobs beside a new one are deleted.
  return shared === undefined ? inStateFolder(context, id) : sh`${hostPath(shared)}/tsplay-"$(id -u)"/${id}`;
}

const inStateFolder = (context: Context, id: string): Script => sh`${context.stateFolder}/jobs/${id}`;

/** The folder of a job that has begun. Earlier releases kept those of Jinja content in the state folder too. */
export function foundJobFolder(context: Context, id: string): Script {
  const folder = jobFolder(context, id);
  if (ansibleFolder(context) === undefined) return folder;
  return sh`"$(job=${inStateFolder(context, id)}; [ -d "$job" ] || job=${folder}; printf %s "$job")"`;
}

/** Where Jinja content expects its jobs to be. */
function ansibleFolder({ scope, target }: Context): string | undefined {
  if (!scope.asAnsible) return undefined;
  const named = target.get('ansible_async_dir');
  if (named) return toText(named);
  return scope.get('tsplay_state_dir') ? undefined : '~/.ansible_async';
}

/** Runs in a session of its own, so that it outlives the connection and `kill 0` reaches only the job. */
const SUPERVISOR = `start=$(date +%s)
finish() { echo "$2 $start $(date +%s)" >"$1/end.new" && mv "$1/end.new" "$1/end"; }
(trap 'kill $! 2>/dev/null; exit' TERM; sleep "$2" & wait; finish "$1" late; rm -f "$1/run" "$1/stdin"; kill -KILL 0) &
watcher=$!
sh "$1/run" <"$1/stdin" >"$1/stdout" 2>"$1/stderr"
rc=$?
kill "$watcher"; rm -f "$1/run" "$1/stdin"; finish "$1" "$rc"`;

/** Starts a command in the background and, unless `poll` is 0, waits for it through any loss of the connection. */
export async function runJob(
  host: Host,
  context: Context,
  job: { command: JobCommand; script: Script; stdin?: Buffer; limit: number; poll: number },
): Promise<Result> {
  const { limit, poll } = job;
  const id = `j${randomInt(2 ** 40)}.${process.pid}`;
  const folder = jobFolder(context, id);
  const record: JobRecord = { version: FORMAT, limit, ...job.command };
  // ansible_async_dir may be a folder that anyone can write to, and whoever owns ours could swap the job's script.
  const isOurs =
    ansibleFolder(context) === undefined
      ? sh`:`
      : sh`{ [ -O "\${job%/*}" ] && [ ! -L "\${job%/*}" ] || { echo "\${job%/*} is a link, or another user's" >&2; false; }; }`;
  const start = sh`command -v setsid >/dev/null || { echo 'the host has no setsid' >&2; exit 1; }
job=${folder}; mask=$(umask); mkdir -p "\${job%/*}" && ${isOurs} && umask 077 && mkdir "$job" &&
  printf %s ${JSON.stringify(record)} >"$job/job.json" && printf '%s\n' ${job.script.text} >"$job/run" &&
  cat >"$job/stdin" || exit
umask "$mask"
find "\${job%/*}" -name end -mtime +${KEPT_DAYS} -exec sh -c 'rm -rf "\${1%/end}"' sh {} \; 2>/dev/null
setsid sh -c ${SUPERVISOR} tsplay-job "$job" ${limit} </dev/null >/dev/null 2>&1 &
echo $! >"$job/pid"; printf %s "$job"`;
  const started = succeeded(await host.run(start, { stdin: job.stdin }), 'start the job');
  if (poll === 0) {
    return { changed: true, ansible_job_id: id, started: true, finished: false, results_file: String(started.stdout) };
  }
  const result = await keepTrying(
    async () => {
      const answer = await knock(host, statusScript(folder), undefined);
      const status = typeof answer === 'string' ? undefined : jobStatus(id, answer);
      return status?.finished ? status : undefined;
    },
    { deadline: Date.now() + (limit + 30) * 1000, every: Math.min(poll, 2), signal: context.signal },
  );
  if (!result)
    throw new TaskFailure(`the host was lost while job ${id} ran, so its outcome is unknown`, { ansible_job_id: id });
  await host.run(sh`rm -rf ${folder}`);
  return result;
}

export function statusScript(folder: Script): Script {
  // Life is tested before the end is read, or a job that ends in between would seem to have been killed.
  return sh`cd ${folder} 2>/dev/null || exit 0
read -r pid <pid; alive=; end=
case $(tr '\000' ' ' <"/proc/$pid/cmdline") in *tsplay-job*) alive=yes ;; esac 2>/dev/null
[ ! -e end ] || read -r end <end
printf '%s\000' "$PWD" "$alive" "$end"; cat job.json; printf '\000'
[ -z "$end" ] || { cat stdout; cat stderr >&2; }`;
}

export function jobStatus(id: string, output: Output): Result {
  const { fields, rest } = splitFields(output.stdout, 4);
  const [folder, alive, end, json] = fields;
  const about = { ansible_job_id: id, started: true, finished: true, results_file: folder };
  if (!json) return { ...about, failed: true, msg: 'could not find job' };
  const record = JSON.parse(json) as JobRecord;
  if (record.version !== FORMAT) throw new TaskFailure(`job ${id} was started by another version of tsplay`);
  if (!end && alive) return { ...about, changed: false, finished: false, ...outputFields('', '') };
  if (!end) return { ...about, failed: true, msg: `job ${id} was killed before it ended, perhaps by a reboot` };
  const [rc, from, to] = end.split(' ');
  const result = commandResult(
    record,
    { ...output, rc: Number(rc) || 0, stdout: rest },
    Number(from) * 1000,
    Number(to) * 1000,
  );
  const late = rc === 'late' && {
    failed: true,
    stopped: true,
    rc: 137,
    msg: `the job was stopped at its limit of ${record.limit} s`,
  };
  return { ...(record.isModule && !late ? moduleResult(result) : result), ...about, ...late };
}

/** The result that a Python module has printed. Its facts are left out: only Ansible knows which a host may set. */
function moduleResult(ran: Result): Result {
  const printed = String(ran.stdout)
    .split('\n')
    .findLast((line) => line.startsWith('{'));
  const answer = parsed(printed ?? '');
  if (!answer) return { ...ran, failed: true, msg: `${ran.cmd} printed no result in JSON, so what it did is unknown` };
  const kept = Object.entries(answer).filter(([key]) => !/^(?:_ansible_.*|ansible_facts|invocation)$/.test(key));
  const failed = answer.failed ?? (answer.rc !== undefined && String(answer.rc) !== '0');
  return { ...Object.fromEntries(kept), changed: Boolean(answer.changed), failed: Boolean(failed) };
}

function parsed(json: string): Dict | undefined {
  try {
    const value = JSON.parse(json);
    return isDict(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
