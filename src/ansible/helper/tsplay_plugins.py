"""Finds plugins with Ansible's own loaders, so that its paths and routing apply, and calls those of templates."""
import json
import os

from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.play import Play
from ansible.plugins import loader as loaders
from ansible.template import Templar
from ansible.utils.collection_loader import AnsibleCollectionConfig
from ansible.utils.display import Display

import tsplay_wire
from tsplay_variables import Variables, as_data, as_template

files = DataLoader()

_OWN_FOLDER = os.path.dirname(loaders.__file__)

_EXPRESSIONS = {
    "filter": "tsplay_args[0] | %s(*tsplay_args[1:], **tsplay_options)",
    "test": "tsplay_args[0] is %s(*tsplay_args[1:], **tsplay_options)",
    "lookup": "query('%s', *tsplay_args, **tsplay_options)",
}


def set_up(playbookFolder):
    Display().warning = _warn
    # Before 2.15, importing the loaders did this.
    if hasattr(loaders, "init_plugin_loader"):
        loaders.init_plugin_loader()
    AnsibleCollectionConfig.playbook_paths = [playbookFolder]
    files.set_basedir(playbookFolder)


def _warn(msg, *args, **options):
    # Deprecations are for the plugin's author, and are not passed on. Nor is the advice on how to silence them.
    if "deprecation_warnings" not in str(msg):
        tsplay_wire.warnings.append(str(msg))


def add_folder(folder):
    loaders.add_all_plugin_dirs(folder)


def find_module(name, collections):
    """`route` is the names that it was looked for under. If it was found, `action` is the plugin that runs it, and
    `knownAs` is its name in `module_defaults`."""
    collections = collections + ["ansible.legacy"] if collections else None
    module = loaders.module_loader.find_plugin_with_context(name, collection_list=collections)
    action = loaders.action_loader.find_plugin_with_context(name, collection_list=collections)
    found = module if module.resolved or not action.resolved else action
    route = list(found.redirect_list)
    if not found.resolved:
        return {"route": route}
    full_name = _full_name(found)
    is_elsewhere = action.resolved and not module.action_plugin and not action.resolved_fqcn.startswith("ansible.builtin.")
    known_as = _full_name(action) if is_elsewhere else full_name
    handler = module.action_plugin or (action.resolved and action.resolved_fqcn) or "ansible.legacy.normal"
    return {"route": route + [full_name], "name": full_name, "action": handler, "knownAs": known_as}


def _full_name(found):
    # A module in library/ has no collection.
    return found.resolved_fqcn if "." in found.resolved_fqcn else "ansible.legacy." + found.resolved_fqcn


def find_group(name):
    # Ansible has no public way to follow a group's redirects and the groups that it extends.
    full_name, members = Play()._resolve_group(name)
    return {"name": full_name, "modules": [each if "." in each else "ansible.legacy." + each for each in members]}


def find_plugin(kind, name):
    loader = getattr(loaders, kind + "_loader")
    try:
        return loader.has_plugin(name) if kind == "lookup" else loader.get(name) is not None
    except (KeyError, AnsibleError) as error:
        # A collection that is not installed is for tsplay to report. Any other failure is the plugin's own.
        if isinstance(error, KeyError) or "ansible_collections." in str(error):
            return False
        raise


def is_replaced(kind, name):
    """Whether the name leads to a filter or test other than Ansible's and Jinja's own."""
    plugin = getattr(loaders, kind + "_loader").get(name)
    return plugin is not None and not getattr(plugin, "_original_path", _OWN_FOLDER).startswith(_OWN_FOLDER)


def call_plugin(kind, name, args, options):
    """Goes through a template, which gives the plugin whatever context it asks Jinja for."""
    variables = Variables({"tsplay_args": as_data(args), "tsplay_options": as_data(options)})
    # The "=" keeps older releases from reading the JSON as a Python value.
    source = "={{ (%s) | ansible.builtin.to_json }}" % (_EXPRESSIONS[kind] % name)
    return json.loads(Templar(loader=files, variables=variables).template(as_template(source))[1:])
