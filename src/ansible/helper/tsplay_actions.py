"""
Runs a task's action plugin on a connection that hands each command to tsplay.

An action has a thread so that it can wait for its host, but only one thread runs at a time: Ansible is not written
for more.
"""
import base64
import contextlib
import queue
import shlex
import sys
import threading

from ansible import constants
from ansible.errors import AnsibleActionSkip, AnsibleError
from ansible.playbook.block import Block
from ansible.playbook.play import Play
from ansible.playbook.play_context import PlayContext
from ansible.playbook.task import Task
from ansible.plugins import loader as loaders
from ansible.plugins.connection import ConnectionBase
from ansible.template import Templar
from ansible.vars.clean import clean_facts

import tsplay_wire
from tsplay_plugins import files
from tsplay_variables import Variables, as_data, as_written

try:
    from ansible._internal._task import TaskContext
except ImportError:
    TaskContext = contextlib.nullcontext

# A shell function that finds Python in the command that needs it, where Ansible would spend a round trip.
ANY_PYTHON = "tsplay_python"

_waiting = {}
_stops = queue.SimpleQueue()


class Abandoned(BaseException):
    """Ends an action whose host was lost, past any handler of the plugin's."""


class Connection(ConnectionBase):
    _load_name = ansible_name = "tsplay"
    transport = "tsplay"
    has_pipelining = True
    # Older releases have only this way to ask for it, which keeps a plugin from starting jobs of its own.
    always_pipeline_modules = not hasattr(ConnectionBase, "is_pipelining_enabled")
    allow_executable = False

    def __init__(self, play_context, local):
        super().__init__(play_context, None)
        self.outputs = queue.SimpleQueue()
        self.last_output = (0, b"", b"")
        if local:
            self.transport = "local"

    def is_pipelining_enabled(self, wrap_async=False):
        return not wrap_async

    def get_option(self, option, hostvars=None):
        raise KeyError(option)

    def _connect(self):
        return self

    def close(self):
        pass

    def exec_command(self, cmd, in_data=None, sudoable=True):
        # Apart from transfers, the only command that has any input is the one that a module is piped to.
        return self._ask(cmd, in_data, is_module=bool(in_data))

    def _ask(self, cmd, in_data, is_module=False):
        if ANY_PYTHON in cmd:
            cmd = self.python_finder + cmd
        _stops.put({"command": cmd, "input": base64.b64encode(in_data or b""), "isModule": is_module})
        output = self.outputs.get()
        if output is None:
            raise Abandoned()
        self.last_output = output["rc"], base64.b64decode(output["stdout"]), base64.b64decode(output["stderr"])
        return self.last_output

    def put_file(self, in_path, out_path):
        with open(in_path, "rb") as source:
            self._transfer("cat >" + shlex.quote(out_path), source.read())

    def fetch_file(self, in_path, out_path):
        content = self._transfer("cat <" + shlex.quote(in_path), None)
        with open(out_path, "wb") as target:
            target.write(content)

    def _transfer(self, command, content):
        rc, stdout, stderr = self._ask(command, content)
        if rc != 0:
            raise AnsibleError("could not transfer a file: " + stderr.decode(errors="replace").strip())
        return stdout


def _python_finder(variables):
    names = constants.config.get_config_value("INTERPRETER_PYTHON_FALLBACK", variables=variables)
    candidates = " ".join(shlex.quote(name) for name in names)
    loop = 'for p in %s; do if command -v "$p" >/dev/null; then "$p" "$@"; return; fi; done' % candidates
    return "%s() { %s; return 127; }\n" % (ANY_PYTHON, loop)


def _interpreter(request):
    chosen = request.get("interpreter") or (request["implicit"] and sys.executable)
    chosen = chosen or constants.config.get_config_value("INTERPRETER_PYTHON")
    return ANY_PYTHON if chosen.startswith("auto") else chosen


def start(id, **request):
    """Runs the action until it ends with a `result`, or needs the output of a `command`."""
    play_context = PlayContext()
    play_context.check_mode, play_context.diff, play_context.no_log = request["check"], request["diff"], request["noLog"]
    _waiting[id] = connection = Connection(play_context, request["local"])
    threading.Thread(target=_work, args=(request, connection, play_context), daemon=True).start()
    return _next_stop(id)


def resume(id, output):
    _waiting[id].outputs.put(output)
    stop = _next_stop(id)
    while output is None and "command" in stop:
        _waiting[id].outputs.put(None)
        stop = _next_stop(id)
    return stop


def _next_stop(id):
    stop = _stops.get()
    if "command" not in stop:
        del _waiting[id]
    return stop


def _work(request, connection, play_context):
    try:
        stop = _run(request, connection, play_context)
    except AnsibleActionSkip as skip:
        stop = {"result": {"skipped": True, "msg": str(skip)}}
    except BaseException as error:
        stop = {"result": {"failed": True, "msg": tsplay_wire.describe(error)}}
    _stops.put(stop)


def _run(request, connection, play_context):
    task = Task(block=Block(play=Play()))
    task.action = task._resolved_action = request["name"]
    task.args = {
        name: as_written(value) if name in request["literals"] else as_data(value)
        for name, value in request["args"].items()
    }
    task.check_mode, task.diff, task.no_log = request["check"], request["diff"], request["noLog"]
    # Ansible edits the list `environment` in place, which lasts only once the task no longer inherits it.
    task.environment = []
    task.squash()
    task.get_search_path = lambda: request["searchPath"]
    interpreter = _interpreter(request)
    variables = Variables({"ansible_python_interpreter": interpreter, "ansible_playbook_python": sys.executable})
    connection.python_finder = _python_finder(variables)
    connection._shell.set_options(var_options=variables)
    with TaskContext(task):
        action = loaders.action_loader.get(
            request["action"],
            task=task,
            connection=connection,
            play_context=play_context,
            loader=files,
            templar=Templar(loader=files, variables=variables),
            shared_loader_obj=loaders,
        )
        try:
            result = dict(action.run(task_vars=variables))
            rc, stdout, stderr = connection.last_output
        finally:
            action.cleanup()
    if result.get("_ansible_parsed") is False:
        program = (action._used_interpreter or "").lstrip("#!")
        output = {key: result.get("module_" + key, "") for key in ("stdout", "stderr")}
        return {"garbled": dict(output, rc=result.get("rc"), interpreter=program.replace(ANY_PYTHON, ""))}
    # Ansible's wrapper answers for a module that ended without answering, in a last line of its own.
    if result.get("failed") and b"module did not handle its own exit" in stdout:
        printed = stdout[: stdout.rfind(b"\n{") + 1]
        return {"garbled": {"rc": rc, "stdout": printed, "stderr": stderr, "interpreter": ""}}
    return {"result": _tidied(result)}


def _tidied(result):
    for warning in result.pop("warnings", None) or []:
        tsplay_wire.warnings.append(warning.event.msg if hasattr(warning, "event") else str(warning))
    if result.get("ansible_facts"):
        # A host must not be able to set how it is reached, or which program runs its modules.
        result["ansible_facts"] = clean_facts(result["ansible_facts"])
    if hasattr(result.get("exception"), "event"):
        result.setdefault("msg", result.pop("exception").event.msg)
    unwanted = ("invocation", "deprecations")
    return _without_private_keys({key: value for key, value in result.items() if key not in unwanted})


def _without_private_keys(value):
    if isinstance(value, list):
        return [_without_private_keys(item) for item in value]
    if not isinstance(value, dict):
        # The failure of a module that the plugin ran is an object.
        return value.event.msg if hasattr(value, "event") else value
    return {key: _without_private_keys(item) for key, item in value.items() if not str(key).startswith("_ansible_")}
