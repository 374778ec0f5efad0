"""Every list, page, command and admin view, timed as the store grows and as a plan does."""

import html
import json
import re
import sys
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from benchmarks.load import Stopwatch, until
from benchmarks.measures.capacity import run_written_plan
from benchmarks.measures.service import idle_cpu_percent
from benchmarks.measures.speed import Figures
from benchmarks.processes import output
from benchmarks.runtimes.jarvis import Jarvis
from benchmarks.workloads import CHAT, FAN4

ORIGINALS = 10  # real runs, of which the store is copies
MISSING = "zzyzx"  # a search that finds nothing is the slowest
SEARCHES = ["/api/forum?q=", "/forum?q=", "/runs?q="]
COMMANDS = ["status", "runs", "runs --status failed", "notifications", "reminders", "todos", "forum", "approvals"]
OWNERS_LISTS = ("/api/users", "/api/channels")
FILTERED_LISTS = ["runs?status=failed", "runs?status=completed", "approvals?status=pending", "reminders?status=done"]


class View(NamedTuple):
    group: str
    name: str
    visit: Callable[[], Awaitable[object]]


async def store(jarvis: Jarvis, quick: bool) -> Figures:
    """Every view on an all but empty store, at 10,000 runs and at 100,000."""
    run = await _live_a_little(jarvis)
    await _sign_in(jarvis)
    views = [*await _api(jarvis), *await _admin(jarvis), *await _of_a_run(jarvis, run), *_new_work(jarvis, run)]
    views += await _console(jarvis, "Console pages")
    views += [View("Commands", words, partial(jarvis.cli, *words.split())) for words in COMMANDS]
    sizes, copies, idle = [ORIGINALS, 2000] if quick else [ORIGINALS, 10_000, 100_000], 0, []
    times: Figures = defaultdict(lambda: defaultdict(list))
    for size in sizes:
        await jarvis.seed("clone", copies + 1, copies := size // ORIGINALS - 1)
        for view in views:
            times[view.group][view.name].append(await _milliseconds(view, 1 if quick else 3))
        idle.append(10 * await idle_cpu_percent(jarvis, 4))
    return {"sizes": sizes, "ms": times | {"Sweep and tick": {"CPU in a second at rest": idle}}}


async def plans(jarvis: Jarvis, quick: bool) -> Figures:
    """A written plan of 10, 100 and 1,000 tasks, and every view of its run."""
    await _sign_in(jarvis)
    sizes = [10, 100] if quick else [10, 100, 1000]
    times: Figures = defaultdict(lambda: defaultdict(list))
    for size in sizes:
        run_id, seconds = await run_written_plan(jarvis, size)
        times["Running it"]["from POST to the answer"].append(1000 * seconds)
        for view in await _of_a_run(jarvis, await jarvis.settled(run_id)):
            times[view.group][view.name].append(await _milliseconds(view, 1 if quick else 3))
    return {"sizes": sizes, "ms": times}


async def _milliseconds(view: View, tries: int) -> float:
    times = []
    for _ in range(tries):
        with Stopwatch() as watch:
            await view.visit()
        times.append(1000 * watch.seconds)
    return min(times)


async def _live_a_little(jarvis: Jarvis) -> Figures:
    """Add to the two collaborations of the warm-up until there is a row of every kind. Returns one of the two."""
    [collaboration, _] = (await jarvis.call("GET", "/api/runs"))["results"]
    await jarvis.model.play(replace(CHAT, ask=True))
    asking = await jarvis.settled(await jarvis.submit())
    [agent] = (await jarvis.call("GET", f"/api/agents?run={asking['id']}"))["results"]
    [question] = (await jarvis.call("GET", "/api/approvals"))["results"]
    await jarvis.call("POST", f"/api/agents/{agent['id']}/messages", content="Take your time.")
    await jarvis.call("POST", f"/api/approvals/{question['id']}", decision="approve", answer="That one.")
    await jarvis.settled(asking["id"])
    await jarvis.model.play(CHAT)
    write = {"id": "write", "tool": "write_file", "arguments": {"path": "note.txt", "content": "A note."}}
    await jarvis.settled(await jarvis.submit(tasks=[write]))
    for _ in range(ORIGINALS - 5):
        await jarvis.settled(await jarvis.submit(conversation_id=collaboration["conversation_id"]))
    await jarvis.call("POST", "/api/forum", title="Plans", body="For the weekend.")
    await jarvis.call("POST", "/api/reminders", text="Say hello.", when="in 1 second", starts_run=True)

    async def is_reported() -> object:
        return (await jarvis.call("GET", "/api/notifications"))["results"]

    await until(is_reported, "the scheduled run")
    return await jarvis.settled(collaboration["id"])


async def _sign_in(jarvis: Jarvis) -> None:
    await jarvis.text("/sign-in/" + (await jarvis.call("POST", "/api/sign-in-links"))["url"].rpartition("/")[2])


async def _api(jarvis: Jarvis) -> list[View]:
    """The schema names the lists. They are also read as a newcomer, whose few rows are the hardest to find."""
    paths = (await jarvis.call("GET", "/api/schema"))["paths"]
    lists = [path for path, methods in paths.items() if "get" in methods and re.fullmatch(r"/api/\w+", path)]
    lists = [path for path in lists if path not in ("/api/schema", *OWNERS_LISTS)]
    lists += [f"/api/{query}" for query in FILTERED_LISTS]
    newcomer = {"Authorization": f"Bearer {(await jarvis.call('POST', '/api/tokens', user='newcomer'))['token']}"}
    return [
        *(View("API lists", path, partial(jarvis.text, path)) for path in [*lists, *OWNERS_LISTS]),
        *(View("API lists, as a newcomer", path, partial(jarvis.text, path, newcomer)) for path in lists),
        *(View("Searches of everything", path, partial(jarvis.text, path + MISSING)) for path in SEARCHES),
    ]


async def _console(jarvis: Jarvis, group: str, *run_id: str) -> list[View]:
    """The pages of this run or, with none, all the others."""
    env = jarvis.env | {"DJANGO_SETTINGS_MODULE": "jarvis_project.settings"}
    pages = json.loads(await output([sys.executable, "-m", "benchmarks.pages", *run_id], env=env))
    return [View(group, name, partial(jarvis.text, address)) for name, address in pages.items()]


async def _admin_lists(jarvis: Jarvis) -> list[str]:
    return list(dict.fromkeys(re.findall(r'href="(/admin/\w+/\w+/)"', await jarvis.text("/admin/"))))


async def _admin(jarvis: Jarvis) -> list[View]:
    """Found by following the admin's own links."""
    found = [("Admin lists", "/admin/")]
    for path in await _admin_lists(jarvis):
        page = await jarvis.text(path)
        found += [("Admin lists", path), ("Admin searches", f"{path}?q={MISSING}")]
        found += [("Admin pages", link) for link in re.findall(rf'href="({path}[^/"]+/change/)"', page)[:1]]
        filters = re.findall(r'<a href="(\?(?!o=|_facets|p=|all=)[^"]+)"', page)
        found += [("Admin filters", path + html.unescape(link)) for link in dict.fromkeys(filters)]
    everywhere = [f"/admin/orchestration/{name}/?q={MISSING}&reach=all" for name in ("run", "turn")]
    found += [("Searches of everything", path) for path in everywhere]
    return [View(group, path, partial(jarvis.text, path)) for group, path in found]


async def _of_a_run(jarvis: Jarvis, run: Figures) -> list[View]:
    def page(group: str, path: str, headers: dict[str, str] | None = None) -> View:
        return View(group, path + (" as SSE" if headers else ""), partial(jarvis.text, path.format(**run), headers))

    paths = ["runs/{id}", "runs/{id}/events", "runs?conversation_id={conversation_id}"]
    paths += [f"{kind}?run={{id}}" for kind in ("agents", "threads", "approvals")]
    ledgers = ["run", "agent", "task", "toolcall", "turn", "event"]
    return [
        *(page("A run in the API", f"/api/{path}") for path in paths),
        page("A run in the API", "/api/runs/{id}/events", {"Accept": "text/event-stream"}),
        *(page("A run in the admin", f"/admin/orchestration/{name}/?q={{id}}") for name in ledgers),
        *await _console(jarvis, "A run in the console", run["id"]),
        *(View("A run in the CLI", verb, partial(jarvis.cli, verb, run["id"])) for verb in ("show", "agents")),
    ]


def _new_work(jarvis: Jarvis, earlier: Figures) -> list[View]:
    async def collaborate() -> None:
        await jarvis.model.play(FAN4)
        await jarvis.finish(await jarvis.submit())

    async def converse() -> None:
        await jarvis.model.play(CHAT)
        await jarvis.call("POST", "/api/conversations/chat", message="Hi", conversation_id=earlier["conversation_id"])

    return [View("New work", "four subtasks", collaborate), View("New work", "a turn of a conversation", converse)]
