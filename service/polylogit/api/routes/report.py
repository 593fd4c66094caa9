"""The report for an auditor."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from polylogit.api.parameters import ModelId, ServiceDep
from polylogit.jobs import tasks

router = APIRouter(tags=["models"])


@router.get("/models/{id}/report", response_class=HTMLResponse)
async def report(id: ModelId, service: ServiceDep) -> HTMLResponse:
    """One HTML file that loads nothing: data, method, limits, policy, rates, plots and history."""
    model = service.store.get(id)
    page = await service.runner.errands.run(tasks.report, service.settings, model.id)
    return HTMLResponse(
        page,
        headers={
            "Content-Disposition": f'inline; filename="{model.stored.name}-{model.stored.version}.html"'
        },
    )
