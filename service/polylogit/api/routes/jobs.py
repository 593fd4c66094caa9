"""Trainings, waiting, running and ended."""

from fastapi import APIRouter

from polylogit.api.parameters import Limit, Offset, ServiceDep
from polylogit.schemas.replies import Job, JobList

router = APIRouter(prefix="/jobs", tags=["jobs"])


@router.get("")
def list_jobs(service: ServiceDep, limit: Limit = 100, offset: Offset = 0) -> JobList:
    """Newest first."""
    return service.runner.records.page(limit, offset)


@router.get("/{id}")
def show_job(id: str, service: ServiceDep) -> Job:
    """A job's state and progress."""
    return service.runner.records.get(id)


@router.delete("/{id}")
def cancel_job(id: str, service: ServiceDep) -> Job:
    """Cancel a job. Once this is answered with 200, the job stores no model."""
    return service.runner.records.cancel(id)
