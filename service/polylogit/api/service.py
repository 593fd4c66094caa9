"""What one serving process holds."""

import asyncio
from functools import partial

from starlette.types import Receive, Send

from polylogit.api.answering.turn import Turn
from polylogit.api.metrics import Metrics
from polylogit.jobs.runner import ERRAND_NICENESS, Runner
from polylogit.jobs.slot import Slots
from polylogit.monitor.watch import flush_monitor
from polylogit.operations.recorder import start_upkeep
from polylogit.settings import Settings
from polylogit.store.store import Store


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.metrics = Metrics(self.store)
        self.runner = Runner(settings, self.metrics.job_ended)
        self.turn = Turn(self.store, self.metrics)
        # Large calls never wait behind a file.
        self.large_calls = Slots(1, ERRAND_NICENESS, partial(flush_monitor, settings))
        self.record_calls = Slots(1, ERRAND_NICENESS)  # so that a database that hangs holds up nothing else

    async def live(self, receive: Receive, send: Send) -> None:
        """ASGI's lifespan."""
        await receive()
        start_upkeep(self.settings)
        sweeping = asyncio.create_task(self.runner.sweep())
        await send({"type": "lifespan.startup.complete"})
        await receive()
        sweeping.cancel()
        await asyncio.to_thread(flush_monitor, self.settings)
        await self.runner.close()
        await self.large_calls.wind_up()
        self.record_calls.close()
        await send({"type": "lifespan.shutdown.complete"})
