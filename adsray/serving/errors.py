"""Every error has one shape, and its code decides its status."""

from collections.abc import Mapping

from starlette.responses import JSONResponse

from adsray.core.results import Failure, Reason

RETRY_AFTER_S = 5
REPLICA_LOST = "interrupted", "a replica was lost. Try again soon"
STATUS_BY_CODE = {
    "bad_request": 400,
    "empty_file": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "stalled_upload": 408,
    "too_large": 413,
    "too_long": 413,
    "unsupported_media_type": 415,
    "unsupported_codec": 415,
    "unsupported_by_reader": 415,
    "overloaded": 429,
    "internal": 500,
    "unavailable": 502,
    "interrupted": 503,
    "not_ready": 503,
    "request_timeout": 503,
    "disk_full": 507,
}
"""Any other code is 422: the request is sound, and its video cannot be analysed."""
_RETRY = {"Retry-After": str(RETRY_AFTER_S)}
HEADERS_BY_STATUS = {401: {"WWW-Authenticate": "Bearer"}, 429: _RETRY, 503: _RETRY}


def failure_response(failure: Failure, headers: Mapping[str, str] | None = None) -> JSONResponse:
    status = STATUS_BY_CODE.get(failure.error.code, 422)
    return JSONResponse(
        failure.model_dump(), status, {**HEADERS_BY_STATUS.get(status, {}), **(headers or {})}
    )


def error_response(code: str, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    """For a request that is refused before its video has a name."""
    return failure_response(Failure(video="", error=Reason(code=code, message=message)), headers)


def code_for(status: int) -> str:
    return next((code for code, its in STATUS_BY_CODE.items() if its == status), "bad_request")
