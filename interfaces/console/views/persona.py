"""Core values and preferences."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, re_path
from django.utils import timezone
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext as _

from assistant.persona import preferences, queries, quiet, values
from interfaces.console.pages import command, notice, page, paged, read, user_of
from orchestration.rules import sensitive


class Values(forms.Form):
    text = forms.CharField(label=gettext_lazy("Core values"), required=False)


class NewPreference(forms.Form):
    text = forms.CharField(label=gettext_lazy("New preference"))


@page
def show(request: HttpRequest) -> HttpResponse:
    user, chinese = user_of(request), get_language().startswith("zh")
    shown = paged(request, queries.preferences(user))
    shown["rows"] = [(each, preferences.enforced(each, chinese)) for each in shown["rows"]]
    shown |= {"values": values.current(), "quiet_until": quiet.until(user, timezone.now())}
    if user.is_superuser:
        shown |= {"file": sensitive.values_file(), "problem": values.problem()}
    return render(request, "console/persona.html", shown)


@command
def save_values(request: HttpRequest) -> HttpResponse:
    values.save(user_of(request), **read(Values, request.POST))
    return notice(_("Saved. The core values hold from the next request."))


@command
def add_preference(request: HttpRequest) -> None:
    preferences.add(user_of(request), **read(NewPreference, request.POST))


@command
def revoke(request: HttpRequest, id: str) -> None:
    preferences.revoke(user_of(request), int(id))


urlpatterns = [
    path("persona", show),
    path("persona/values", save_values),
    path("preferences/add", add_preference),
    re_path(r"^preferences/(?P<id>[0-9]{1,18})/revoke$", revoke),
]
