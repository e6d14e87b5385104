"""Lends tsplay the plugins of the Ansible that this Python has. helper.ts is the other end of the conversation."""
import gc

# Importing Ansible and packing a module make many objects and little garbage. Collecting rarely saves a fifth of both.
gc.set_threshold(200_000)

import tsplay_actions
import tsplay_plugins
import tsplay_wire

tsplay_wire.serve(
    {
        "setUp": tsplay_plugins.set_up,
        "addFolder": tsplay_plugins.add_folder,
        "findModule": tsplay_plugins.find_module,
        "findGroup": tsplay_plugins.find_group,
        "findPlugin": tsplay_plugins.find_plugin,
        "isReplaced": tsplay_plugins.is_replaced,
        "callPlugin": tsplay_plugins.call_plugin,
        "startAction": tsplay_actions.start,
        "resumeAction": tsplay_actions.resume,
    }
)
