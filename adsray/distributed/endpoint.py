"""The HTTP interface, as a FastAPI app."""

import secrets
import shutil
import tempfile
import threading
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, Form, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from adsray.core.results import Analysis, Failure, Reason
from adsray.model.analyzer import Analyzer

MAX_UPLOAD_BYTES = 2**30
_STATUS_BY_CODE = {"too_large": 413, "too_long": 413, "empty_file": 400}
_CODE_BY_STATUS = {401: "unauthorized", 404: "not_found", 413: "too_large"}


def create_app(analyzer: Analyzer, api_key: str | None, upload_limit: int = MAX_UPLOAD_BYTES) -> FastAPI:
    # FastAPI's pages of docs load their scripts from another site. /openapi.json is there.
    app = FastAPI(title="adsray", version=version("adsray"), docs_url=None, redoc_url=None)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=upload_limit)  # If no length is stated.
    one_at_a_time = threading.Lock()

    @app.middleware("http")  # Not a dependency, which would run only after the whole upload.
    async def refuse_early(request: Request, call_next: Any) -> Response:
        if api_key and request.url.path != "/healthz" and not _bears(request, api_key):
            return _refusal(
                401, "send the key as `Authorization: Bearer KEY`", {"WWW-Authenticate": "Bearer"}
            )
        if int(request.headers.get("content-length", 0)) > upload_limit:
            return _refusal(413, f"the upload is over the limit of {upload_limit:,} bytes")
        return await call_next(request)

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @app.post("/v1/analyze", response_model=Analysis, responses={"4XX": {"model": Failure}})
    def analyze(
        file: UploadFile, description: Annotated[str, Form(max_length=10_000)] = ""
    ) -> Analysis | JSONResponse:
        """Scenes, tags, shots, captions and interestingness of the video or picture in `file`."""
        with tempfile.TemporaryDirectory(prefix="adsray-") as scratch:
            path = Path(scratch, "video")  # The caller's file name is only ever a label.
            with path.open("wb") as saved:
                shutil.copyfileobj(file.file, saved)
            with one_at_a_time:
                result = analyzer.analyze_file(path, file.filename or "upload", description)
        if isinstance(result, Failure):
            return JSONResponse(result.model_dump(), _STATUS_BY_CODE.get(result.error.code, 422))
        return result

    @app.exception_handler(RequestValidationError)
    async def bad_form(request: Request, error: RequestValidationError) -> JSONResponse:
        fault = error.errors()[0]
        return _refusal(400, f"form field `{fault['loc'][-1]}`: {fault['msg']}. Try `curl -F file=@spot.mp4`")

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> JSONResponse:
        return _refusal(error.status_code, error.detail, error.headers)

    return app


def _bears(request: Request, api_key: str) -> bool:
    given = request.headers.get("authorization", "").encode("latin-1")
    return secrets.compare_digest(given, f"Bearer {api_key}".encode())


def _refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    failure = Failure(
        video="", error=Reason(code=_CODE_BY_STATUS.get(status, "bad_request"), message=message)
    )
    return JSONResponse(failure.model_dump(), status, headers)
