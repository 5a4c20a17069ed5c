"""The public interface as plain data. At a release, run this file to record it."""

import importlib
import inspect
import json
from pathlib import Path

import typer

from clusterability.cli.app import application

PACKAGES = ["analysis", "cli", "clustering", "data", "reports"]


def parameters(function):
    """Each parameter as [name, kind, default], with None for no default."""

    def default(value):
        if value is inspect.Parameter.empty:
            return None
        return repr(value)

    found = inspect.signature(function).parameters.values()
    return [[each.name, each.kind.name, default(each.default)] for each in found]


def names():
    """Each exported name and each public method, with its parameters."""
    found = {}
    for package in PACKAGES:
        module = importlib.import_module(f"clusterability.{package}")
        for name in module.__all__:
            value = getattr(module, name)
            is_error = inspect.isclass(value) and issubclass(value, Exception)
            found[f"{package}.{name}"] = (
                parameters(value) if callable(value) and not is_error else []
            )
            if inspect.isclass(value):
                for method, function in inspect.getmembers(value, inspect.isfunction):
                    if not method.startswith("_") and function.__module__.startswith(
                        "clusterability"
                    ):
                        found[f"{package}.{name}.{method}"] = parameters(function)
    return found


def commands():
    """Each command's arguments in order, and its flags with their number of values."""
    found = {}
    for name, command in typer.main.get_command(application()).commands.items():
        arguments = [
            each for each in command.params if each.param_type_name == "argument"
        ]
        options = [each for each in command.params if each.param_type_name == "option"]
        found[name] = {
            "arguments": [
                {"values": each.nargs, "required": each.required} for each in arguments
            ],
            "flags": {
                flag: {
                    "values": 0 if each.is_flag else each.nargs,
                    "repeats": each.multiple,
                    "required": each.required,
                }
                for each in options
                for flag in each.opts
            },
        }
    return found


if __name__ == "__main__":
    sections = []
    for title, entries in {"names": names(), "commands": commands()}.items():
        lines = ",\n".join(
            f"  {json.dumps(key)}: {json.dumps(value)}"
            for key, value in entries.items()
        )
        sections.append(f'"{title}": {{\n{lines}\n}}')
    Path(__file__).with_suffix(".json").write_text("{" + ",\n".join(sections) + "}\n")
