from django.contrib.auth.models import User
from django.db import transaction

from assistant import queries
from assistant.models import Todo
from assistant.text import storable


def add(user: User, title: str, done: bool = False) -> Todo:
    return Todo.objects.create(user=user, title=storable(title, "title", Todo.LONGEST_TITLE), done=done)


@transaction.atomic
def change(user: User, id: int, *, title: str | None = None, done: bool | None = None) -> Todo:
    todo = queries.one(queries.todos(user).select_for_update(), id)
    if title is not None:
        todo.title = storable(title, "title", Todo.LONGEST_TITLE)
    if done is not None:
        todo.done = done
    todo.save()
    return todo


def delete(user: User, id: int) -> None:
    queries.one(queries.todos(user), id).delete()
