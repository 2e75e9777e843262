"""Every name, argument, flag, setting, route and field that the manual and its API reference show, one a line."""

import dataclasses
import inspect
from importlib import import_module

import typer

import honam
from honam.api.alerts import Alerts
from honam.api.approvals import Requests
from honam.api.keys import Keys
from honam.api.rollouts import Rollouts
from honam.records.rights import Caller
from honam.reports.holdout import Holdout
from honam_cli.main import command_tree
from honam_service.app import create_app
from honam_service.settings import Settings
from honam_training.job import Job

IMPORTED_MODULES = "errors", "plots"
# Users get these types from a method and never import them, so their fields are public and their homes are not.
RESULT_MODULES = (
    *("records.entries", "records.approvals", "records.actors", "records.findings", "records.pages", "scoring.results"),
    *("records.rollouts", "records.limits", "records.alerts"),
    *("model.shapes", "model.importances", "display.shape_values"),
)
# Names that one part of the product shares with another, and that the docs do not offer.
INTERNAL_FUNCTIONS = {"quoted", "nearest_hint"}
INTERNAL_MEMBERS = {
    *("function", "scorer", "density", "population", "gpu_min_rows", "cpu_fallback", "recourse_solver"),
    *("add", "extend", "list_item", "from_columns", "in_words", "stated", "is_proved", "may_be", "is_surely"),
    *("recorded_name", "lasting_id", "may", "sees", "scopes_for", "require", "require_model", "retrained"),
    "named_protected",
}


def public_surface():
    lines = {f"setting HONAM_{name.upper()}" for name in Settings.model_fields}
    lines |= {f"job {name.replace('_', '-')}" for name in Job.model_fields}
    return lines | set(_python()) | set(_commands("honam", typer.main.get_command(command_tree()))) | set(_routes())


def _python():
    for path, thing in _offered():
        if not inspect.isclass(thing):
            yield from _callable(path, thing)
            continue
        is_record = dataclasses.is_dataclass(thing) and not hasattr(thing, "fit")
        yield from [path] if is_record or issubclass(thing, dict | BaseException) else _callable(path, thing)
        if is_record:
            yield from (f"{path}.{field.name}" for field in dataclasses.fields(thing) if _is_public(field.name))
        for name, member in inspect.getmembers(thing):
            function = getattr(member, "fget", member)
            if _is_public(name) and _is_ours(function):
                yield from _callable(f"{path}.{name}", function)


def _offered():
    yield from ((f"honam.{name}", getattr(honam, name)) for name in honam.__all__ if name[0] != "_")
    for module in IMPORTED_MODULES:
        yield from ((f"honam.{module}.{name}", thing) for name, thing in _defined_in(module))
    for module in RESULT_MODULES:
        yield from ((name, thing) for name, thing in _defined_in(module) if inspect.isclass(thing))
    yield "honam.reports.holdout.Holdout", Holdout
    yield "honam.Registry.keys", Keys
    yield "honam.Registry.requests", Requests
    yield "honam.Registry.rollouts", Rollouts
    yield "honam.Registry.alerts", Alerts
    yield "Caller", Caller


def _defined_in(name):
    module = import_module(f"honam.{name}")
    for name, thing in vars(module).items():
        if (
            callable(thing)
            and thing.__module__ == module.__name__
            and name[0] != "_"
            and name not in INTERNAL_FUNCTIONS
        ):
            yield name, thing


def _is_public(name):
    return name[0] != "_" and name not in INTERNAL_MEMBERS


def _is_ours(function):
    return inspect.isroutine(function) and str(getattr(function, "__module__", "")).startswith("honam")


def _callable(path, function):
    yield path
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
    schemas = schema["components"]["schemas"]
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            yield (route := f"{method.upper()} {path}")
            yield from (f"{route} ?{each['name']}" for each in operation.get("parameters", ()) if each["in"] == "query")
            for content in operation.get("requestBody", {}).get("content", {}).values():
                body = content.get("schema", {})
                body = schemas[body["$ref"].rpartition("/")[2]] if "$ref" in body else body
                yield from (f"{route} .{field}" for field in body.get("properties", ()))
    for name, model in schemas.items():
        if not name.endswith("Request"):
            yield from (f"field {name}.{field}" for field in model.get("properties", ()))
