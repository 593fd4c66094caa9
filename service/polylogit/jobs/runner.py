"""The queue of trainings that one serving process owns."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from polylogit.errors import Cancelled, PolylogitError, QueueFull, Unavailable
from polylogit.jobs import tasks
from polylogit.jobs.records import CUT_OFF, Records
from polylogit.jobs.slot import Slots
from polylogit.jobs.upload import Upload
from polylogit.jobs.workspace import Workspace, clear_abandoned, ids_in, workspaces
from polylogit.operations.log import log_event
from polylogit.schemas.card import WrittenCard
from polylogit.schemas.history import PublishOptions
from polylogit.schemas.replies import Job, JobState
from polylogit.settings import Settings

SWEEP_SECONDS = 60
POLL_SECONDS = 0.2
# Against a busy program these get a tenth and a quarter of a core. Idle priority gets 0.4%, which
# turns seconds into minutes, some of them with a name's lock held.
TRAINING_NICENESS = 10
ERRAND_NICENESS = 5

Outcome = WrittenCard | PolylogitError


class Runner:
    """Further processes take the work that must not wait behind a training: `files` to decide, and `errands`
    such as plots. No file is read in the serving process, since a corrupt one can abort its reader.
    """

    def __init__(self, settings: Settings, ended: Callable[[JobState], None]) -> None:
        self.records = Records(settings)
        self.errands, self.files = Slots(1, ERRAND_NICENESS), Slots(1, ERRAND_NICENESS)
        self._settings, self._ended = settings, ended
        self._slots = Slots(settings.job_slots, TRAINING_NICENESS)
        self._running: set[asyncio.Task[Outcome]] = set()

    def check_room(self) -> None:
        most = self._settings.max_waiting_jobs
        if len(ids_in(workspaces(self._settings))) < most:
            return
        if sum(job.state == "queued" for job in self.records.unfinished()) >= most:
            waiting = "1 training is" if most == 1 else f"{most:,} trainings are"
            raise QueueFull(f"{waiting} already waiting; try again when some have finished.")

    def submit(
        self, workspace: Workspace, upload: Upload, write: PublishOptions
    ) -> tuple[Job, "asyncio.Task[Outcome]"]:
        """The job takes the workspace over."""
        self.check_room()
        job = self.records.create(workspace.id, dict(upload.fields or ()).get("name"), write.once)
        task = asyncio.create_task(self._run(workspace, upload, write))
        self._running.add(task)
        task.add_done_callback(self._running.discard)
        return job, task

    async def _run(self, workspace: Workspace, upload: Upload, write: PublishOptions) -> Outcome:
        outcome: Outcome = CUT_OFF
        try:
            outcome = await self._train(workspace.id, upload, write)
        except PolylogitError as error:
            outcome = error
        except Exception:
            logging.getLogger("polylogit").exception("Job %s failed", workspace.id)
            outcome = Unavailable("Training failed unexpectedly; the service's log has the details.")
        finally:
            outcome = await asyncio.to_thread(self._finish, workspace, outcome)
        return outcome

    async def _train(self, job_id: str, upload: Upload, write: PublishOptions) -> WrittenCard:
        training = asyncio.create_task(self._slots.run(tasks.train, self._settings, job_id, upload, write))
        try:
            while not (await asyncio.wait([training], timeout=POLL_SECONDS))[0]:
                if self.records.read(job_id).state == "cancelled":
                    # It keeps its turn, and ends by itself on seeing the record.
                    training.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
                    raise Cancelled
        except asyncio.CancelledError:
            training.cancel()
            raise
        return training.result()

    def _finish(self, workspace: Workspace, outcome: Outcome) -> Outcome:
        state: JobState = "succeeded"
        with workspace:
            if isinstance(outcome, PolylogitError):
                state = "failed"
                with suppress(PolylogitError):
                    state = self.records.fail(workspace.id, outcome).state
                outcome = Cancelled() if state == "cancelled" else outcome
                # The message may quote scores, so only its kind is logged.
                log_event(f"training_{state}", job=workspace.id, error=type(outcome).__name__)
        self._ended(state)
        return outcome

    async def sweep(self) -> None:
        """Clear old jobs and uploads away, for as long as the service runs."""
        while True:
            with suppress(OSError):
                await asyncio.to_thread(clear_abandoned, self._settings)
                await asyncio.to_thread(self.records.clear_old)
            await asyncio.sleep(SWEEP_SECONDS)

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        for slots in (self._slots, self.errands, self.files):
            slots.close()
