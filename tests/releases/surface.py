"""Every public name, argument, flag, setting, route and field, one a line."""

import dataclasses
import inspect
from importlib import import_module

import typer

import honam
from honam_cli.main import app
from honam_service.app import create_app
from honam_service.settings import Settings
from honam_training.job import Job

MODULES = "errors", "entries", "plots", "reports.findings", "model.results", "model.shapes", "model.importances"
EXTRAS = (
    "registry.audit.AuditLog",
    "registry.keys.Keys",
    "reports.holdout.Holdout",
    "reports.disparity.disparate_impact",
)
INTERNAL = {
    *("function", "scorer", "density", "population", "gpu_min_rows", "snapshot", "append", "load_with_hash"),
    *("every_item", "quoted", "nearest_hint", "shape", "importances", "add", "extend", "list_item"),
}


def public_surface():
    lines = {f"setting HONAM_{name.upper()}" for name in Settings.model_fields}
    lines |= {f"job {name.replace('_', '-')}" for name in Job.model_fields}
    return lines | set(_python()) | set(_commands("honam", typer.main.get_command(app))) | set(_routes())


def _python():
    things = {f"honam.{name}": getattr(honam, name) for name in honam.__all__}
    for module in (import_module(f"honam.{name}") for name in MODULES):
        own = {n: v for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__ and n[0] != "_"}
        things |= {f"{module.__name__}.{name}": value for name, value in own.items() if name not in INTERNAL}
    for module, _, name in (path.rpartition(".") for path in EXTRAS):
        things[f"honam.{module}.{name}"] = getattr(import_module(f"honam.{module}"), name)
    for path, thing in things.items():
        is_record = dataclasses.is_dataclass(thing) and not hasattr(thing, "fit")
        yield from _callable(path, thing) if not is_record and not issubclass_of(thing, dict) else [path]
        if is_record:
            yield from (
                f"{path}.{f.name}" for f in dataclasses.fields(thing) if f.name[0] != "_" and f.name not in INTERNAL
            )
        for name, member in inspect.getmembers(thing) if inspect.isclass(thing) else ():
            function = getattr(member, "fget", member)
            is_ours = (
                (str(getattr(function, "__module__", "")).startswith("honam")
                and not name.startswith("set_"))
                or name == "set_threshold"
            )
            if is_ours and name[0] != "_" and name not in INTERNAL - {"shape", "importances"}:
                yield from _callable(f"{path}.{name}", function)


def issubclass_of(thing, kind):
    return inspect.isclass(thing) and issubclass(thing, kind)


def _callable(path, function):
    yield path
    if not issubclass_of(function, Warning):
        for place, argument in enumerate(inspect.signature(function).parameters.values()):
            position = f" at {place}" * (argument.kind == argument.POSITIONAL_OR_KEYWORD)
            default = f" = {argument.default!r}" * (argument.default is not argument.empty)
            if argument.name != "self":
                yield f"{path}({argument.name}{position}{default})"


def _commands(path, command):
    yield from (f"{path} {spelling}" for parameter in command.params for spelling in parameter.opts)
    for name, child in getattr(command, "commands", {}).items():
        yield f"{path} {name}"
        yield from _commands(f"{path} {name}", child)


def _routes():
    schema = create_app().openapi()
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            yield (route := f"{method.upper()} {path}")
            yield from (f"{route} ?{each['name']}" for each in operation.get("parameters", ()) if each["in"] == "query")
    for name, model in schema["components"]["schemas"].items():
        yield from (f"field {name}.{field}" for field in model.get("properties", ()))
