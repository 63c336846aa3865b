"""The routes that take a video."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Form, HTTPException, Request, Response, UploadFile
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel

from adsray.core.outages import reporting_full_disk
from adsray.core.results import Analysis, Failure
from adsray.serving.buckets import is_allowed
from adsray.serving.gate import FORM_TYPES, HINT
from adsray.serving.jobs import CHUNK_BYTES, Backend, BucketObject, Job, Upload, Wanted
from adsray.serving.refusals import response_to
from adsray.serving.schemas import Interestingness, Structure, VideoForm
from adsray.serving.settings import Settings
from adsray.serving.stopwatch import Stopwatch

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


router = APIRouter(
    route_class=_VideoRoute,
    responses={status: {"model": Failure, "description": cause} for status, cause in _ERRORS.items()},
)


@router.post("/analyze", response_model=Analysis)
async def analyze(request: Request, form: Fields) -> Response:
    """Scenes, tags, shots, captions and interestingness: what `adsray analyze` gives."""
    return await _answer(request, form, "analysis", Analysis)


@router.post("/structure", response_model=Structure)
async def structure(request: Request, form: Fields) -> Response:
    """Scenes, tags, shots and captions."""
    return await _answer(request, form, "structure", Structure)


@router.post("/interestingness", response_model=Interestingness)
async def interestingness(request: Request, form: Fields) -> Response:
    """How interesting a video or picture is, and each shot. Only the features that this needs are made."""
    return await _answer(request, form, "interestingness", Interestingness)


async def _answer(request: Request, form: VideoForm, wanted: Wanted, shape: type[BaseModel]) -> Response:
    state = request.app.state
    job = await _job(form, wanted, state.backend, state.settings)
    request.state.watch.end("upload")
    result, model_id, later_stages = await state.backend.answer(job)
    stages = request.state.watch.seconds_by_stage | later_stages
    outcome = result.error.code if isinstance(result, Failure) else "done"
    state.backend.record_answer(outcome, model_id, stages)
    timing = ", ".join(f"{stage};dur={1000 * seconds:.0f}" for stage, seconds in stages.items())
    headers = {"Adsray-Model": model_id, "Server-Timing": timing}
    if isinstance(result, Failure):
        return response_to(result, headers)
    return JSONResponse(shape.model_validate(result).model_dump(mode="json"), headers=headers)


async def _job(form: VideoForm, wanted: Wanted, backend: Backend, settings: Settings) -> Job:
    if form.file and not form.uri:
        upload = await _kept(form.file, backend)
        return Job(form.file.filename or "upload", upload, form.description, wanted)
    if form.file or not form.uri:
        raise HTTPException(400, f"send one video, as the form field `file` or `uri`. {HINT}")
    if not is_allowed(form.uri, settings.allow):
        raise HTTPException(403, "`uri` must name an object in a bucket, below a prefix that is allowed")
    video = BucketObject(form.uri, settings.max_upload_bytes)
    return Job(form.uri.rpartition("/")[2], video, form.description, wanted)


async def _kept(file: UploadFile, backend: Backend) -> Upload:
    chunks = []
    while content := await file.read(CHUNK_BYTES):
        chunks.append(await asyncio.to_thread(backend.keep, content))
    await file.close()
    return Upload(chunks)
