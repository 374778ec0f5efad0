"""Reminders, to-dos and the forum."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy

from assistant import queries
from assistant.actions import forum, reminders, todos
from assistant.models import Reminder
from interfaces.console.pages import command, page, paged, read, user_of


class NewReminder(forms.Form):
    text = forms.CharField(label=gettext_lazy("Remind me to"))
    at = forms.CharField(label=gettext_lazy("When"))
    starts_run = forms.BooleanField(required=False)


class NewTodo(forms.Form):
    title = forms.CharField(label=gettext_lazy("New to-do"))


class NewPost(forms.Form):
    title = forms.CharField(required=False)
    body = forms.CharField(label=gettext_lazy("Message"))


class Search(forms.Form):
    q = forms.CharField(label=gettext_lazy("Search"), required=False, max_length=500)


@page
def list_reminders(request: HttpRequest) -> HttpResponse:
    return render(request, "console/reminders.html", paged(request, queries.reminders(user_of(request))))


@command
def add_reminder(request: HttpRequest) -> None:
    reminders.create(user_of(request), **read(NewReminder, request.POST))


@command
def change_reminder(request: HttpRequest, id: str, verb: str) -> None:
    if verb == "cancel":
        reminders.cancel(user_of(request), int(id))
    else:
        status = Reminder.Status.PAUSED if verb == "pause" else Reminder.Status.ACTIVE
        reminders.change(user_of(request), int(id), status=status)


@page
def list_todos(request: HttpRequest) -> HttpResponse:
    return render(request, "console/todos.html", paged(request, queries.todos(user_of(request))))


@command
def add_todo(request: HttpRequest) -> None:
    todos.add(user_of(request), **read(NewTodo, request.POST))


@command
def change_todo(request: HttpRequest, id: str, verb: str) -> None:
    if verb == "delete":
        todos.delete(user_of(request), int(id))
    else:
        todos.change(user_of(request), int(id), done=verb == "finish")


@page
def list_posts(request: HttpRequest) -> HttpResponse:
    query = read(Search, request.GET)["q"]
    shown = paged(request, queries.posts(user_of(request), query), 20)
    return render(request, "console/forum.html", shown | {"q": query})


@command
def add_post(request: HttpRequest, id: int | None = None) -> None:
    forum.post(user_of(request), reply_to=id, **read(NewPost, request.POST))
