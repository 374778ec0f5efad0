import asyncio
import threading

import pytest

from interfaces.api.threads import Threads


def test_work_that_comes_in_turn_stays_on_one_thread_which_outlives_an_error():
    async def in_turn(threads):
        first = await threads.run(threading.get_ident)
        with pytest.raises(ZeroDivisionError):
            await threads.run(lambda: 1 / 0)
        return first, await threads.run(threading.get_ident)

    first, last = asyncio.run(in_turn(Threads(4)))
    assert first == last != threading.get_ident()


def test_work_waits_in_order_for_a_thread_and_is_dropped_if_its_caller_leaves():
    async def crowd(threads):
        gate = threading.Event()
        threads.run(gate.wait)
        waiting = [threads.run(lambda number=number: done.append(number)) for number in range(3)]
        waiting.pop(1).cancel()
        gate.set()
        await asyncio.gather(*waiting)

    done = []
    asyncio.run(crowd(Threads(1)))
    assert done == [0, 2]
