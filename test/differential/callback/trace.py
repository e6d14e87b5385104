"""Prints each finished task as one line of JSON, in the shape of `tsplay run --output json`."""

import json

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "trace"

    def report(self, status, outcome):
        line = {
            "type": "task",
            "host": outcome.host.get_name(),
            "module": outcome.task.action,
            "status": status,
            "result": dict(outcome.result),
        }
        print(json.dumps(line, default=str), flush=True)

    def v2_runner_on_ok(self, result):
        self.report("changed" if result.is_changed() else "ok", result)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self.report("failed", result)

    def v2_runner_on_skipped(self, result):
        self.report("skipped", result)

    def v2_runner_on_unreachable(self, result):
        self.report("unreachable", result)
