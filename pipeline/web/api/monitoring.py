"""`/healthz` and `/metrics`."""

from fastapi import APIRouter, Request
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, ProcessCollector, generate_latest
from starlette.responses import JSONResponse, PlainTextResponse, Response

from pipeline.web.api.common import TheConsole
from pipeline.web.metrics import Metrics
from sinks.errors import OutputError

router = APIRouter(tags=["monitoring"])


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz", responses={503: {"description": "The store is unreadable, or an analysis failed."}})
def read_health(console: TheConsole) -> Response:
    """Needs no token. A camera that is offline is no fault here, since a restart would not bring it back."""
    try:
        console.store().close()
        well = all(camera.record.status != "failed" for camera in console.cameras.values())
    except OutputError:
        well = False
    return JSONResponse({"status": "ok" if well else "failing"}, 200 if well else 503)


@router.get("/metrics", response_class=PlainTextResponse)
def read_metrics(request: Request, console: TheConsole) -> Response:
    """In Prometheus's text format."""
    registry = CollectorRegistry()
    registry.register(Metrics(console, request.app.state.painter))
    ProcessCollector(registry=registry)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)
