"""The released Python API and routes. A line may be added to their lists, and none taken away."""

import enum
import functools
import inspect
import json
import urllib.request

from conftest import PROJECT, serving

import isitright
from isitright import _reports, rewards


def lines_of(name, thing):
    yield name
    if inspect.isclass(thing):
        members = thing if issubclass(thing, enum.Enum) else inspect.get_annotations(thing)
        yield from (f"{name}.{member}" for member in members)
        for own, method in vars(thing).items():
            if inspect.isfunction(method) and (own[0] != "_" or own == "__call__"):
                yield from lines_of(f"{name}.{own}", method)
            elif inspect.isdatadescriptor(method) or isinstance(method, functools.cached_property):
                yield from [f"{name}.{own}"] if own[0] != "_" else []
    if inspect.isroutine(thing) or thing in (isitright.Checker, rewards.Reward):
        for at, own in enumerate(inspect.signature(thing).parameters.values()):
            place = f" at {at}" if own.kind == own.POSITIONAL_OR_KEYWORD else ""
            yield f"{name}({own.name}{place}{'' if own.default is own.empty else ', optional'})"


def assert_listed(found, file):
    listed = set((PROJECT / "tests/released" / file).read_text().splitlines())
    assert not listed - found, "these were released, and must stay"
    assert not found - listed, f"add these to tests/released/{file}:\n" + "\n".join(sorted(found - listed))


def python_api():
    views = {
        name: own for name, own in vars(_reports).items() if inspect.isclass(own) and issubclass(own, _reports.View)
    }
    public = {name: getattr(isitright, name) for name in isitright.__all__} | {"replay": isitright._checks.replay}
    public |= {f"rewards.{name}": getattr(rewards, name) for name in rewards.__all__}
    return {line for name, thing in (views | public).items() for line in lines_of(name, thing)}


def routes():
    with serving() as url, urllib.request.urlopen(f"{url}/openapi.json") as response:
        description = json.load(response)
    found = {f"{method.upper()} {path}" for path, methods in description["paths"].items() for method in methods}
    types = description["components"]["schemas"].items()
    return found | {f"{name}.{field}" for name, schema in types for field in schema.get("properties", [])}


def test_the_python_api():
    assert_listed(python_api(), "python.txt")


def test_the_routes_and_their_fields():
    assert_listed(routes(), "routes.txt")
