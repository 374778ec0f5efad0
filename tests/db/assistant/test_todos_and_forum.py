import json

import pytest

from assistant import queries
from assistant.actions import forum, todos
from jarvis_project import secrets
from jarvis_project.errors import NotFound, Refused
from tests.db.assistant.conftest import agent
from tools.builtin.forum import post_to_forum, search_forum
from tools.builtin.todos import add_todo, complete_todo, list_todos


def test_open_todos_are_listed_before_finished_ones(user):
    call = agent(user)
    milk, _ = call(add_todo, title="milk"), call(add_todo, title="eggs")
    assert call(complete_todo, id=milk.value["id"]).changed == milk.changed
    assert [(each["title"], each["done"]) for each in call(list_todos).value["todos"]] == [
        ("eggs", False),
        ("milk", True),
    ]


def test_stored_text_holds_no_secret_and_no_nul(user):
    assert todos.add(user, f"use {secrets.generate()}\0").title == "use [redacted]\ufffd"


@pytest.mark.parametrize("title", ["  ", "x" * 501])
def test_an_empty_or_overlong_title_is_refused(user, title):
    with pytest.raises(Refused, match="The title"):
        todos.add(user, title)


def test_a_post_by_an_agent_names_its_role_and_run(user):
    call = agent(user, "analyst")
    call(post_to_forum, body="Prices rose.\nBy a lot.", title="", reply_to="")
    post = user.posts.get()
    assert (post.title, post.author) == ("Prices rose.", f"analyst (run {call.run.id})")


def test_a_reply_to_a_reply_joins_the_same_post(user):
    post = forum.post(user, "Where shall we meet?")
    reply = forum.post(user, "Here.", reply_to=post.pk)
    assert forum.post(user, "Agreed.", reply_to=reply.pk).parent == post


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ("BUDGET", ["Holiday", "Office"]),
        ("budget lisbon", ["Holiday"]),
        ("what did we decide about the printer?", ["Office"]),
        ("会议时间", ["周会"]),
        ("茶", ["周会"]),
        ("nothing-like-it", []),
        ("%", []),
    ],
)
def test_search_finds_the_posts_that_hold_the_most_words(user, query, titles):
    forum.post(user, "The budget covers a printer.", title="Office")
    forum.post(user, "Lisbon, then.", reply_to=forum.post(user, "What is the budget?", title="Holiday").pk)
    forum.post(user, "会议的时间改到三点，带茶。", title="周会")
    assert [post.title for post in queries.posts(user, query)] == titles


def test_search_results_are_bounded_and_keep_the_match(user):
    post = forum.post(user, "long " * 3000)
    forum.post(user, "filler " * 1000 + "needle" + " filler" * 1000, reply_to=post.pk)
    for _ in range(20):
        forum.post(user, "chatter " * 1000, reply_to=post.pk)
    [found] = agent(user)(search_forum, query="needle").value["posts"]
    assert "needle" in found["replies"][0]["body"]
    assert found["more_replies"] == 16
    assert len(json.dumps(found)) < 5000


def test_agents_cannot_reach_the_todos_or_forum_of_another_user(user, other):
    todo, post, call = todos.add(user, "private"), forum.post(user, "private"), agent(other)
    assert (call(list_todos).value, call(search_forum, query="private").value) == ({"todos": []}, {"posts": []})
    with pytest.raises(NotFound):
        call(complete_todo, id=todo.pk)
    with pytest.raises(NotFound):
        call(post_to_forum, body="hello", reply_to=post.pk)
