"""Spares a run parsing the documentation of builtin plugins, which is where their options are defined."""

from __future__ import annotations

import os
import pickle
from types import ModuleType

PROSE = ("description", "version_added", "version_added_collection")

# By a plugin's path: its kind, and its options. They are pickled, being of Ansible's own classes.
Options = dict[str, tuple[str, bytes]]


def record_options(loaders: ModuleType) -> Options:
    options: Options = {}
    load = loaders.PluginLoader._load_config_defs

    def record(loader: object, name: str, module: object, path: str) -> None:
        load(loader, name, module, path)
        kind = loaders.get_plugin_class(vars(loader)["class_name"])
        if is_builtin(path, loaders) and kind in loaders.C.CONFIGURABLE_PLUGINS:
            definitions = loaders.C.config._plugins.get(kind, {}).get(name)
            shrunk = definitions and {key: shrink(option) for key, option in definitions.items()}
            options.setdefault(path, (kind, pickle.dumps(shrunk)))

    loaders.PluginLoader._load_config_defs = record
    return options


def shrink(value: object) -> object:
    """Drops the prose, and the note that each word has of its place in the file. Those take long to unpickle.

    A default stays as it is, because such a note also says whether it may be a template.
    """
    if isinstance(value, list):
        return [shrink(item) for item in value]
    if isinstance(value, dict):
        kept = ((key, item) for key, item in value.items() if key not in PROSE)
        return {shrink(key): item if key == "default" else shrink(item) for key, item in kept}
    return str.__str__(value) if isinstance(value, str) else value


def offer_options(loaders: ModuleType, options: Options) -> None:
    load = loaders.PluginLoader._load_config_defs

    def recall(loader: object, name: str, module: object, path: str) -> None:
        if path not in options:
            load(loader, name, module, path)
            return
        kind, pickled = options[path]
        if loaders.C.config.has_configuration_definition(kind, name):
            return
        if has_own_fragments(loaders):
            load(loader, name, module, path)
        elif (definitions := pickle.loads(pickled)) is not None:
            loaders.C.config.initialize_plugin_configuration_definitions(kind, name, definitions)

    loaders.PluginLoader._load_config_defs = recall


def has_own_fragments(loaders: ModuleType) -> bool:
    """One of those could replace a fragment that a builtin plugin takes options from."""
    folders = loaders.fragment_loader._get_paths()
    return any(not is_builtin(folder, loaders) and os.path.isdir(folder) for folder in folders)


def is_builtin(path: str, loaders: ModuleType) -> bool:
    return path.startswith(os.path.dirname(str(loaders.__file__)) + os.sep)
