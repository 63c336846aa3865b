"""Decides from a request's headers alone whether it may come in, and bounds it once it has.

It is a middleware because FastAPI runs a route's dependencies only after the whole upload.
"""

import asyncio
import re
import secrets

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from adsray.export.report import drop_page
from adsray.serving.backend import Backend
from adsray.serving.errors import HEADERS_BY_STATUS, error_response
from adsray.serving.settings import KEY_VARIABLE, Settings, is_loopback

HEALTH_PATHS = {"/healthz", "/readyz"}
VIDEO_PATHS = {"/v1/analyze", "/v1/structure", "/v1/interestingness"}
FORM_TYPES = ["multipart/form-data", "application/x-www-form-urlencoded"]
HINT = "Try `curl -F file=@spot.mp4`"
STALL_S = 30.0


class Admission:
    def __init__(self, app: ASGIApp, settings: Settings, key: str | None, backend: Backend) -> None:
        self._app = app
        self._settings = settings
        self._key = key
        self._backend = backend
        self._admitted = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handle = self._handler(Request(scope)) if scope["type"] == "http" else self._app
        await handle(scope, receive, send)

    def _handler(self, request: Request) -> ASGIApp:
        path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
        if path not in HEALTH_PATHS and not self._bears_the_key(request):
            return _unauthorized(request, path)
        if path not in HEALTH_PATHS and not self._key and _is_foreign(request):
            message = f"without {KEY_VARIABLE}, only localhost is served, and no page of another site"
            return error_response("forbidden", message)
        if request.method == "POST" and path in VIDEO_PATHS:
            return self._refusal(request) or self._admit
        return self._timed

    def _bears_the_key(self, request: Request) -> bool:
        if not self._key:
            return True
        scheme, _, given = request.headers.get("authorization", "").encode("latin-1").partition(b" ")
        return scheme.lower() == b"bearer" and secrets.compare_digest(given.strip(), self._key.encode())

    def _refusal(self, request: Request) -> Response | None:
        stated = request.headers.get("content-length", "")
        if stated.isdecimal() and int(stated) > self._settings.max_upload_bytes:
            return error_response("too_large", _over(self._settings.max_upload_bytes))
        content_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        if content_type and content_type not in FORM_TYPES:
            return error_response("unsupported_media_type", f"send a form, not {content_type}. {HINT}")
        if self._admitted >= self._settings.max_requests:
            return error_response(
                "overloaded", f"{self._admitted} videos are ahead of this one. Try again soon"
            )
        return None

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._count(+1)
        try:
            await self._timed(scope, _bounded(receive, self._settings.max_upload_bytes), send)
        finally:
            self._count(-1)

    async def _timed(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_past_the_deadline(message: Message) -> None:
            deadline.reschedule(None)  # An answer that has begun cannot be taken back.
            await send(message)

        try:
            async with asyncio.timeout(self._settings.timeout_s) as deadline:
                await self._app(scope, receive, send_past_the_deadline)
        except TimeoutError:
            message = f"there was no result within {self._settings.timeout_s:g} s"
            await error_response("request_timeout", message)(scope, receive, send)

    def _count(self, change: int) -> None:
        self._admitted += change
        self._backend.record_queue_depth(self._admitted)


def _is_foreign(request: Request) -> bool:
    """Any web page can post a form to loopback, or have its own name resolve there and read the answer."""
    host = request.headers.get("host", "localhost").lower()
    own_origins = (None, f"http://{host}", f"https://{host}")
    name = re.sub(r":\d+$", "", host).strip("[]")
    return not is_loopback(name) or request.headers.get("origin") not in own_origins


def _unauthorized(request: Request, path: str) -> Response:
    if path == "/" and "text/html" in request.headers.get("accept", ""):
        # A browser cannot send the key unasked. The page is the same for everyone, and asks for it.
        return HTMLResponse(drop_page(), 401, HEADERS_BY_STATUS[401])
    return error_response("unauthorized", "send the key as `Authorization: Bearer KEY`")


def _bounded(receive: Receive, max_bytes: int) -> Receive:
    """An upload need not state its length, and one that stops must not keep its place in the queue."""
    received = 0

    async def receive_within_bounds() -> Message:
        nonlocal received
        try:
            async with asyncio.timeout(STALL_S):
                message = await receive()
        except TimeoutError:
            raise HTTPException(408, f"nothing of the upload has come for {STALL_S:g} s") from None
        received += len(message.get("body", b""))
        if received > max_bytes:
            raise HTTPException(413, _over(max_bytes))
        return message

    return receive_within_bounds


def _over(max_bytes: int) -> str:
    return f"the upload is over the limit of {max_bytes:,} bytes"
