"""Channels, the people on them, and what was sent."""

from django import forms
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path, re_path
from django.utils.translation import gettext_lazy

from assistant.channels import accounts, contacts, outbox
from assistant.models.channels import Delivery
from interfaces.console.pages import command, page, paged, read, user_of


class Pairing(forms.Form):
    code = forms.CharField(label=gettext_lazy("Pairing code"))
    user = forms.CharField(label=gettext_lazy("User"))


@page
def show(request: HttpRequest) -> HttpResponse:
    user, only_failed = user_of(request), "failed" in request.GET
    failed = outbox.of(user, Delivery.Status.FAILED)
    context = {
        "channels": [(each, accounts.health(each)) for each in accounts.of(user)] if user.is_superuser else [],
        "users": User.objects.filter(is_active=True).order_by("id") if user.is_superuser else [],
        "contacts": contacts.of(user).exclude(user=None, code=""),
        "failed": failed.count(),
        "only_failed": only_failed,
    }
    rows = failed if only_failed else outbox.of(user)
    return render(request, "console/channels.html", paged(request, rows, 20) | context)


@command
def remove(request: HttpRequest, id: str) -> None:
    accounts.remove(user_of(request), int(id))


@command
def pair(request: HttpRequest) -> None:
    contacts.pair(user_of(request), **read(Pairing, request.POST))


@command
def change_contact(request: HttpRequest, id: str, verb: str) -> None:
    if verb in ("fallback", "ordinary"):
        contacts.choose_fallback(user_of(request), int(id), verb == "fallback")
    else:
        (contacts.test if verb == "test" else contacts.unpair)(user_of(request), int(id))


@command
def settle(request: HttpRequest, id: str, verb: str) -> None:
    (outbox.retry if verb == "retry" else outbox.dismiss)(user_of(request), int(id))


urlpatterns = [
    path("channels", show),
    re_path(r"^channels/(?P<id>[0-9]{1,18})/remove$", remove),
    path("contacts/pair", pair),
    re_path(r"^contacts/(?P<id>[0-9]{1,18})/(?P<verb>test|unpair|fallback|ordinary)$", change_contact),
    re_path(r"^deliveries/(?P<id>[0-9]{1,18})/(?P<verb>retry|dismiss)$", settle),
]
