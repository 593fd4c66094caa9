import asyncio
import os
import signal
from multiprocessing.connection import Connection

import pytest

from polylogit.errors import Unavailable
from polylogit.jobs.slot import Slots


def test_a_process_killed_halfway_through_its_answer_fails_only_that_task():
    def die_answering():
        def send_some(connection, data):
            os.write(connection.fileno(), data[:10])
            signal.raise_signal(signal.SIGKILL)

        Connection._send = send_some

    async def run(slots):
        with pytest.raises(Unavailable, match="was killed"):
            await asyncio.wait_for(slots.run(die_answering), 60)
        return await slots.run(abs, -3)

    slots = Slots(1, niceness=0)
    assert asyncio.run(run(slots)) == 3
    slots.close()
