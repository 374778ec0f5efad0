"""Sharing a worker out fairly."""

import asyncio

import pytest

from workers.slots import Lane, Rank, Slots

pytestmark = pytest.mark.anyio

ANN, BOB = 1, 2


class Crowd:
    def __init__(self, limit):
        self.slots, self.started, self.ends, self.tasks = Slots(limit), [], {}, []

    async def add(self, user, rank, *names):
        for name in names:
            self.ends[name] = asyncio.Event()
            self.tasks.append(asyncio.create_task(self.work(Lane(user, rank), name)))
        await self.settle()

    async def work(self, lane, name):
        async with self.slots.taken(lane):
            self.started.append(name)
            await self.ends[name].wait()

    async def end(self, *names):
        for name in names:
            self.ends[name].set()
            await self.settle()

    async def settle(self):
        for _ in range(5):
            await asyncio.sleep(0)


async def test_a_full_worker_still_takes_each_persons_request_and_no_background_work():
    crowd = Crowd(2)
    await crowd.add(BOB, Rank.SUBTASK, "b1", "b2", "b3")
    await crowd.add(ANN, Rank.BACKGROUND, "later")
    await crowd.add(ANN, Rank.REQUEST, "hello", "again")
    assert crowd.started == ["b1", "b2", "hello"]
    await crowd.end("hello")
    assert crowd.started[3:] == ["again"]


async def test_a_free_slot_goes_to_the_user_with_least_and_to_background_work_last():
    crowd = Crowd(4)
    await crowd.add(BOB, Rank.SUBTASK, "b1", "b2", "b3", "b4", "b5")
    await crowd.add(ANN, Rank.BACKGROUND, "later")
    await crowd.add(ANN, Rank.SUBTASK, "a1", "a2")
    await crowd.end("b1", "b2", "b3", "b4")
    assert crowd.started[4:] == ["a1", "a2", "b5", "later"]
