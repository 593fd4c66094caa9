"""Job state on disk, so that any worker can answer for any job."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import ValidationError

from polylogit.disk import disk_errors, read_file, replace_file
from polylogit.errors import Conflict, DiskFull, NotFound, PolylogitError, Unavailable
from polylogit.jobs.workspace import ID, abandoned, age, ids_in, workspaces
from polylogit.schemas.problem import Problem
from polylogit.schemas.replies import Job, JobList
from polylogit.settings import Settings

KEPT_JOBS = 1000
KEPT_SECONDS = 7 * 24 * 3600
CUT_OFF = Unavailable("The service stopped before this job had finished; send it again.")


class Records:
    def __init__(self, settings: Settings) -> None:
        self._folder = settings.state_dir.absolute() / "jobs"
        self._workspaces = workspaces(settings)

    def _path(self, job_id: str) -> Path:
        return self._folder / f"{job_id}.json"

    @disk_errors()
    def read(self, job_id: str) -> Job:
        """As last written. Records are not synced, so a power cut may leave one unreadable."""
        with suppress(FileNotFoundError, ValidationError):
            if ID.fullmatch(job_id):
                return Job.model_validate_json(read_file(self._path(job_id)))
        raise NotFound(f"There is no job {job_id[:40]!r}; finished jobs are kept for a week.")

    @disk_errors()
    def get(self, job_id: str) -> Job:
        job = self.read(job_id)
        if job.finished or not abandoned(self._workspaces / job_id):
            return job
        return self.fail(job_id, CUT_OFF)

    def page(self, limit: int, offset: int) -> JobList:
        ids = ids_in(self._folder, ".json")
        return JobList(jobs=list(self._each(ids[offset : offset + limit])), total=len(ids))

    def unfinished(self) -> list[Job]:
        return [job for job in self._each(ids_in(self._workspaces)) if not job.finished]

    def _each(self, ids: list[str]) -> Iterator[Job]:
        for job_id in ids:
            with suppress(NotFound):
                yield self.get(job_id)

    @disk_errors()
    def create(self, job_id: str, name: str | None = None, once: str | None = None) -> Job:
        self._folder.mkdir(parents=True, exist_ok=True)
        return self.write(Job(id=job_id, name=name, once=once, created_at=datetime.now(UTC)))

    @contextmanager
    def locked(self, job_id: str) -> Iterator[Job]:
        """The job, which nobody else can change meanwhile."""
        with disk_errors(), FileLock(self._folder / f"{job_id}.lock").acquire(poll_interval=0.002):
            yield self.read(job_id)

    def write(self, job: Job, **changes: Any) -> Job:
        job = job.model_copy(update=changes)
        replace_file(self._path(job.id), job.model_dump_json().encode(), durable=False)
        return job

    def update(self, job_id: str, **changes: Any) -> Job:
        """A finished job never changes."""
        with self.locked(job_id) as job:
            return job if job.finished else self.write(job, **changes)

    def fail(self, job_id: str, error: PolylogitError) -> Job:
        """If the disk has no room for the record, the job's free lock still tells that it failed."""
        try:
            return self.update(job_id, **_failure(error))
        except DiskFull as full:
            job = self.read(job_id)
            return job if job.finished else job.model_copy(update=_failure(full))

    def cancel(self, job_id: str) -> Job:
        """Once this returns, the job can no longer store a model."""
        self.get(job_id)
        job = self.update(job_id, state="cancelled")
        if job.state != "cancelled":
            raise Conflict(f"The job has already {job.state}, so it cannot be cancelled.")
        return job

    def clear_old(self) -> None:
        for place, job_id in enumerate(ids_in(self._folder, ".json")):
            old = place >= KEPT_JOBS or age(job_id) > KEPT_SECONDS
            if old and abandoned(self._workspaces / job_id):
                self._path(job_id).unlink(missing_ok=True)
                self._path(job_id).with_suffix(".lock").unlink(missing_ok=True)


def _failure(error: PolylogitError) -> dict[str, Any]:
    problem = Problem.of(error)
    return {"state": "failed", "error": error.detail, "problem": problem, "model": problem.model}
