"""The HTTP interface, as a FastAPI app."""

from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from adsray.core.errors import VideoError
from adsray.core.outages import DiskFullError
from adsray.core.results import Failure
from adsray.export.report import drop_page
from adsray.serving import routes
from adsray.serving.gate import HINT, Gate
from adsray.serving.jobs import Backend
from adsray.serving.refusals import code_for, refusal
from adsray.serving.schemas import Health, Identity
from adsray.serving.settings import KEY_VARIABLE, Settings

_NOT_NOW: dict[int | str, Any] = {503: {"model": Failure, "description": "A deployment has no replica"}}
_NO_KEY: dict[int | str, Any] = {401: {"model": Failure, "description": "The key is missing or wrong"}}
_BEARER = HTTPBearer(auto_error=False, description=f"{KEY_VARIABLE}, if one is set")
"""Only for the schema: the gate has checked the key by then."""

_open, _guarded = APIRouter(), APIRouter(prefix="/v1", dependencies=[Depends(_BEARER)], responses=_NO_KEY)
_guarded.include_router(routes.router)


def create_app(backend: Backend, settings: Settings, key: str | None) -> FastAPI:
    app = FastAPI(
        title="adsray",
        version=version("adsray"),
        docs_url=None,  # FastAPI's pages of docs load their scripts from another site.
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.backend, app.state.settings = backend, settings
    app.add_middleware(Gate, settings, key, backend)
    app.include_router(_open)
    app.include_router(_guarded)
    for kind in (
        HTTPException,
        RequestValidationError,
        VideoError,
        DiskFullError,
        ClientDisconnect,
        Exception,
    ):
        app.add_exception_handler(kind, _refusal_for)
    return app


@_open.get("/", include_in_schema=False)
async def page() -> HTMLResponse:
    return HTMLResponse(drop_page())


@_open.get("/healthz")
async def liveness() -> Health:
    """The endpoint answers."""
    return Health()


@_open.get("/readyz", response_model=Health, responses=_NOT_NOW)
async def readiness(request: Request) -> Health | Response:
    """Decoding and inference both have a running replica. A full queue does not change that."""
    if await request.app.state.backend.is_ready():
        return Health()
    return refusal("not_ready", "decoding or inference has no running replica")


@_guarded.get("/model", responses=_NOT_NOW)
async def model(request: Request) -> Identity:
    """Which model answers. During a rollout that may be the old one or the new."""
    return await request.app.state.backend.identity()


async def _refusal_for(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return refusal(code_for(error.status_code), error.detail, error.headers)
        case RequestValidationError():
            fault = error.errors()[0]
            return refusal("bad_request", f"form field `{fault['loc'][-1]}`: {fault['msg']}. {HINT}")
        case VideoError():
            return refusal(error.code, error.message)
        case DiskFullError():
            return refusal("disk_full", "the endpoint's temporary folder has no room for the video")
        case ClientDisconnect():
            return refusal("bad_request", "the upload broke off")
    return refusal("internal", "the endpoint failed. Its log has the cause")
