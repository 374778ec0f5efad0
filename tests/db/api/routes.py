"""Every route that Django knows, which is all that the ASGI application serves."""

import re
from typing import NamedTuple

from django.urls import get_resolver

from tests.db.api.callers import ORIGIN

PARAMETER = re.compile(r"\(\?P<\w+>[^)]*\)|{\w+}")
CHOICE = re.compile(r"\(\?P<\w+>(\w+(?:\|\w+)+)\)")
# What the console's forms need between them.
FORM = dict.fromkeys(["content", "message", "answer", "body", "once", "text", "title", "path", "code", "user"], "x")
FORM |= {"decision": "deny", "mode": "auto", "layer": "knowledge", "agreed_to": "x"}


class Route(NamedTuple):
    method: str
    path: str  # with {} for each parameter

    @classmethod
    def of(cls, method, pattern):
        return cls(method.upper(), PARAMETER.sub("{}", pattern))

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def speaks_json(self):
        return self.path.startswith(("/api/", "/v1/"))

    def id_among(self, ids):
        """A route to a new kind of row fails here, until `store.furnish` makes one."""
        before = self.path.partition("/{}")[0].split("/")
        return ids.get("/".join(before[-2:])) or ids[before[-1]]

    def call(self, caller, id="1", body=None, **options):
        if self.method == "GET":
            options.setdefault("params", body)
        elif "data" not in options:
            options |= {"json": body or {}} if self.speaks_json else {"data": FORM}
        return caller.request(self.method, ORIGIN + self.path.replace("{}", id), **options)


def _methods(view):
    if actions := getattr(view, "actions", None):
        return sorted(actions.keys() - {"head"})
    if shape := getattr(view, "cls", None):
        return [name for name in shape.http_method_names if hasattr(shape, name) and name != "options"]
    return ["get", "post"]  # a plain function does not say


def _spelt_out(pattern):
    if choice := CHOICE.search(pattern):
        return [each for word in choice[1].split("|") for each in _spelt_out(pattern.replace(choice[0], word))]
    return [re.sub(r"\\Z|\$$|\\", "", pattern)]


def walk(patterns=None, above="/"):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        pattern = above + each.pattern.regex.pattern.removeprefix("^")
        if hasattr(each, "url_patterns"):
            yield from walk(each.url_patterns, pattern)
        else:
            yield from (Route.of(method, path) for path in _spelt_out(pattern) for method in _methods(each.callback))
