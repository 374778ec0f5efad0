"""Sharing a worker out fairly: among users first, and then with requests before the work that they hand out."""

import asyncio
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from enum import IntEnum
from typing import NamedTuple


class Rank(IntEnum):
    REQUEST = 0
    VERDICT = 1
    SUBTASK = 2
    BACKGROUND = 3


class Lane(NamedTuple):
    user_id: int
    rank: Rank


class Slots:
    """At most `limit` at once. But whatever fills them, each lane that a person waits on may have one."""

    def __init__(self, limit: int) -> None:
        self.limit, self._used = limit, 0
        self._by_lane, self._by_user = Counter[Lane](), Counter[int]()
        self._waiting: dict[Lane, deque[asyncio.Future[None]]] = {}

    @asynccontextmanager
    async def taken(self, lane: Lane) -> AsyncIterator[None]:
        if self._has_room(lane):
            self._count(lane, 1)
        else:
            turn = asyncio.get_running_loop().create_future()
            self._waiting.setdefault(lane, deque()).append(turn)
            await turn
        try:
            yield
        finally:
            self._count(lane, -1)
            self._admit()

    def _has_room(self, lane: Lane) -> bool:
        return self._used < self.limit or (lane.rank != Rank.BACKGROUND and not self._by_lane[lane])

    def _count(self, lane: Lane, change: int) -> None:
        self._used += change
        self._by_lane[lane] += change
        self._by_user[lane.user_id] += change

    def _admit(self) -> None:
        while lanes := list(filter(self._has_room, self._waiting)):
            lane = min(lanes, key=lambda each: (each.rank == Rank.BACKGROUND, self._by_user[each.user_id], each.rank))
            queue = self._waiting.pop(lane)
            if not (turn := queue.popleft()).cancelled():
                self._count(lane, 1)
                turn.set_result(None)
            if queue:
                self._waiting[lane] = queue  # last, so that equal lanes take turns
