"""The HTTP interface, as a FastAPI app."""

import asyncio
from collections.abc import Callable, Coroutine
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Form, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from adsray.core.errors import VideoError
from adsray.core.outages import DiskFullError, reporting_full_disk
from adsray.core.results import Analysis, Failure
from adsray.export.report import drop_page
from adsray.serving.admission import FORM_TYPES, HINT, Admission
from adsray.serving.backend import (
    CHUNK_BYTES,
    AnalysisRequest,
    Backend,
    BucketObject,
    Stopwatch,
    Task,
    Upload,
)
from adsray.serving.errors import code_for, error_response, failure_response
from adsray.serving.schemas import Health, Identity, Interestingness, Structure, VideoForm
from adsray.serving.settings import KEY_VARIABLE, Settings, is_allowed

Fields = Annotated[VideoForm, Form(media_type=FORM_TYPES[0])]
_ERRORS = {
    400: "No video, two, or an empty one",
    403: "The `uri` is below no allowed prefix, or there is no key and the `Host` or `Origin` is foreign",
    404: "There is no such object",
    408: "The upload stalled",
    413: "The upload, or the video in it, is past a limit",
    415: "The request is not a form, or the video's codec cannot be decoded",
    422: "The file cannot be read, or the model lacks the part that is asked for",
    429: "The queue is full. Try again after `Retry-After` seconds",
    502: "The bucket cannot be read",
    503: "A replica was lost, or time ran out. Try again after `Retry-After` seconds",
    507: "The endpoint's temporary folder is full",
}
_NOT_NOW: dict[int | str, Any] = {503: {"model": Failure, "description": "A deployment has no replica"}}
_NO_KEY: dict[int | str, Any] = {401: {"model": Failure, "description": "The key is missing or wrong"}}
_BEARER = HTTPBearer(auto_error=False, description=f"{KEY_VARIABLE}, if one is set")
"""Only for the schema: `Admission` has checked the key by then."""


class _VideoRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def read_then_handle(request: Request) -> Response:
            request.state.watch = Stopwatch()
            # FastAPI would take a thousand files, and pass on the last one without a word.
            with reporting_full_disk():
                async with request.form(max_files=1, max_fields=16):
                    return await handle(request)

        return read_then_handle


_videos = APIRouter(
    route_class=_VideoRoute,
    responses={status: {"model": Failure, "description": cause} for status, cause in _ERRORS.items()},
)
_open, _guarded = APIRouter(), APIRouter(prefix="/v1", dependencies=[Depends(_BEARER)], responses=_NO_KEY)


def create_app(backend: Backend, settings: Settings, key: str | None) -> FastAPI:
    app = FastAPI(
        title="adsray",
        version=version("adsray"),
        docs_url=None,  # FastAPI's pages of docs load their scripts from another site.
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.backend, app.state.settings = backend, settings
    app.add_middleware(Admission, settings, key, backend)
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
        app.add_exception_handler(kind, _handle_error)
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
    return error_response("not_ready", "decoding or inference has no running replica")


@_guarded.get("/model", responses=_NOT_NOW)
async def model(request: Request) -> Identity:
    """Which model answers. During a rollout that may be the old one or the new."""
    return await request.app.state.backend.identity()


@_videos.post("/analyze", response_model=Analysis)
async def analyze(request: Request, form: Fields) -> Response:
    """Scenes, tags, shots, captions, speech and interestingness: what `adsray analyze` gives."""
    return await _answer(request, form, "analysis", Analysis)


@_videos.post("/structure", response_model=Structure)
async def structure(request: Request, form: Fields) -> Response:
    """Scenes, tags, shots, captions and speech."""
    return await _answer(request, form, "structure", Structure)


@_videos.post("/interestingness", response_model=Interestingness)
async def interestingness(request: Request, form: Fields) -> Response:
    """How interesting a video or picture is, and each shot. Only the features that this needs are made."""
    return await _answer(request, form, "interestingness", Interestingness)


_guarded.include_router(_videos)


async def _answer(request: Request, form: VideoForm, task: Task, shape: type[BaseModel]) -> Response:
    state = request.app.state
    analysis = await _analysis_request(form, task, state.backend, state.settings)
    request.state.watch.end("upload")
    result, model_id, later_stages = await state.backend.answer(analysis)
    stages = request.state.watch.seconds_by_stage | later_stages
    outcome = result.error.code if isinstance(result, Failure) else "done"
    state.backend.record_answer(outcome, model_id, stages)
    timing = ", ".join(f"{stage};dur={1000 * seconds:.0f}" for stage, seconds in stages.items())
    headers = {"Adsray-Model": model_id, "Server-Timing": timing}
    if isinstance(result, Failure):
        return failure_response(result, headers)
    return JSONResponse(shape.model_validate(result).model_dump(mode="json"), headers=headers)


async def _analysis_request(
    form: VideoForm, task: Task, backend: Backend, settings: Settings
) -> AnalysisRequest:
    if form.file and not form.uri:
        upload = await _kept(form.file, backend)
        return AnalysisRequest(form.file.filename or "upload", upload, form.description, task)
    if form.file or not form.uri:
        raise HTTPException(400, f"send one video, as the form field `file` or `uri`. {HINT}")
    if not is_allowed(form.uri, settings.allow):
        raise HTTPException(403, "`uri` must name an object in a bucket, below a prefix that is allowed")
    video = BucketObject(form.uri, settings.max_upload_bytes)
    return AnalysisRequest(form.uri.rpartition("/")[2], video, form.description, task)


async def _kept(file: UploadFile, backend: Backend) -> Upload:
    chunks = []
    while content := await file.read(CHUNK_BYTES):
        chunks.append(await asyncio.to_thread(backend.keep, content))
    await file.close()
    return Upload(chunks)


async def _handle_error(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return error_response(code_for(error.status_code), error.detail, error.headers)
        case RequestValidationError():
            fault = error.errors()[0]
            return error_response("bad_request", f"form field `{fault['loc'][-1]}`: {fault['msg']}. {HINT}")
        case VideoError():
            return error_response(error.code, error.message)
        case DiskFullError():
            return error_response("disk_full", "the endpoint's temporary folder has no room for the video")
        case ClientDisconnect():
            return error_response("bad_request", "the upload broke off")
    return error_response("internal", "the endpoint failed. Its log has the cause")
