from django.contrib.auth.models import User
from django.db import transaction

from assistant import queries
from assistant.models import Todo
from assistant.text import storable
from orchestration.models import Run
from orchestration.store import rows


def add(user: User, title: str, done: bool = False, *, by: Run | None = None) -> Todo:
    title = storable(title, "title", Todo.LONGEST_TITLE)
    return rows.create(rows.new(Todo, user=user, title=title, done=done, local_only=queries.is_private(by)))


@transaction.atomic
def change(user: User, id: int, *, title: str | None = None, done: bool | None = None, by: Run | None = None) -> Todo:
    todo = queries.one(queries.shown_to(by, queries.todos(user)).select_for_update(), id)
    if title is not None:
        todo.title = storable(title, "title", Todo.LONGEST_TITLE)
    if done is not None:
        todo.done = done
    todo.save()
    return todo


def delete(user: User, id: int) -> None:
    queries.one(queries.todos(user), id).delete()
