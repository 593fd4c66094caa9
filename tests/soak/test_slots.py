import asyncio
import os
import signal
from contextlib import closing

import pytest

from polylogit.errors import Unavailable
from polylogit.jobs.slot import MOST_IDLE_BYTES, Slots


class Fatal:
    def __reduce__(self):
        signal.raise_signal(signal.SIGKILL)


def die_answering():
    return [bytes(2**20), Fatal()]


def test_a_process_killed_halfway_through_its_answer_fails_only_that_task():
    async def run(slots):
        with pytest.raises(Unavailable, match="was killed"):
            await asyncio.wait_for(slots.run(die_answering), 60)
        return await slots.run(abs, -3)

    slots = Slots(1, niceness=0)
    assert asyncio.run(run(slots)) == 3
    slots.close()


def grow():
    global held
    held = b"x" * MOST_IDLE_BYTES


def test_a_process_is_kept_after_an_error_and_replaced_once_it_has_grown():
    async def run(slots):
        first = await slots.run(os.getpid)
        with pytest.raises(ValueError, match="invalid literal"):
            await slots.run(int, "x")
        assert await slots.run(os.getpid) == first
        await slots.run(grow)
        assert await slots.run(os.getpid) != first

    with closing(Slots(1, niceness=0)) as slots:
        asyncio.run(run(slots))
