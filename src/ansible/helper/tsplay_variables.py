"""tsplay's variables, as Ansible's plugins expect to see them."""
from collections.abc import MutableMapping

from ansible.release import __version__ as VERSION

import tsplay_wire

# Since 2.19, text is a template only if it is marked as one. Before, it was one unless it was marked as not.
if tuple(int(part) for part in VERSION.split(".")[:2]) >= (2, 19):
    from ansible._internal._templating import _jinja_bits
    from ansible.template import trust_as_template as as_template

    # These releases take only a dict for a template's variables, and a dict cannot fetch them one at a time.
    _layers_of = _jinja_bits._flatten_and_lazify_vars
    _jinja_bits._flatten_and_lazify_vars = lambda layer: [layer] if isinstance(layer, Variables) else _layers_of(layer)

    def as_data(value):
        return value

else:
    from ansible.utils.unsafe_proxy import wrap_var as as_data

    def as_template(text):
        return text


def as_written(value):
    """Marks text from the playbook itself, which a plugin may evaluate."""
    if isinstance(value, dict):
        return {key: as_written(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_written(item) for item in value]
    return as_template(value) if isinstance(value, str) else value


_ABSENT = object()


class Variables(MutableMapping):
    """Asks for each value when it is first read, since rendering them all would be slow and could fail."""

    def __init__(self, known=(), path=()):
        self._known = dict(known)
        self._path = list(path)

    def __getitem__(self, name):
        if name not in self._known:
            self._known[name] = self._fetch(name) if isinstance(name, str) else _ABSENT
        if self._known[name] is _ABSENT:
            raise KeyError(name)
        return self._known[name]

    def _fetch(self, name):
        path = self._path + [name]
        if path == ["vars"]:
            return self.copy()
        found = tsplay_wire.ask("value", path)
        if "lazy" in found:
            return Variables(path=path)
        return as_data(found["value"]) if "value" in found else _ABSENT

    def __setitem__(self, name, value):
        self._known[name] = value

    def __delitem__(self, name):
        self._known[name] = _ABSENT

    def _names(self):
        names = dict.fromkeys(tsplay_wire.ask("names", self._path) + list(self._known))
        return [name for name in names if self._known.get(name) is not _ABSENT]

    def __iter__(self):
        return iter(self._names())

    def __len__(self):
        return len(self._names())

    def __bool__(self):
        return not self._path or len(self) > 0

    def copy(self):
        return Variables(self._known, self._path)

    __copy__ = copy

    def __deepcopy__(self, memo):
        return self.copy()
