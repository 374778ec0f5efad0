"""Exploring a folder, and the projects that are tracked."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, re_path
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _

from assistant.heartbeat import watching
from assistant.projects import actions, fingerprints, queries
from interfaces.console.pages import command, go, page, paged, read, require_owner, user_of
from jarvis_project.errors import Refused

MOST_SHOWN = 200


class Exploring(forms.Form):
    path = forms.CharField(label=gettext_lazy("Folder"), required=False, max_length=4096)


@page
def list_projects(request: HttpRequest) -> HttpResponse:
    shown = paged(request, queries.projects(user_of(request)).select_related("user__profile"))
    actions.refresh(shown["rows"])
    shown["rows"] = [vars(project) | _words(project.kind) for project in shown["rows"]]
    folder = read(Exploring, request.GET)["path"]
    return render(request, "console/projects.html", shown | (_explored(request, folder) if folder else {}))


def _explored(request: HttpRequest, folder: str) -> dict[str, Any]:
    require_owner(request)
    try:
        found = actions.explore(user_of(request), folder)
    except Refused as refusal:
        return {"path": folder, "refusal": str(refusal)}
    shown = [each | _words(each["kind"]) for each in found[:MOST_SHOWN]]
    viewers = {"viewer": watching.viewer(False), "local_viewer": watching.viewer(True)}
    return {"path": folder, "found": shown, "left_out": len(found) - len(shown)} | viewers


def _words(name: str) -> dict[str, str]:
    kind, language = fingerprints.kinds()[name], "zh" if get_language().startswith("zh") else "en"
    return {"kind_name": kind.label[language], "suggestion": kind.track[language]}


@command
def track(request: HttpRequest) -> HttpResponse:
    require_owner(request)
    local_only, folders = "local_only" in request.POST, request.POST.getlist("paths")
    if not folders:
        raise Refused(_("Tick at least one project."))
    agreed_to = request.POST.get("local_viewer" if local_only else "viewer", "")
    for folder in folders:
        actions.confirm(user_of(request), folder, agreed_to=agreed_to, local_only=local_only)
    return go(request, "/projects")


@command
def untrack(request: HttpRequest, id: str) -> None:
    actions.untrack(user_of(request), int(id))


urlpatterns = [
    path("projects", list_projects),
    path("projects/track", track),
    re_path(r"^projects/(?P<id>[0-9]{1,18})/untrack$", untrack),
]
