"""Serve's proxy: its address, and middleware for two cases that would leave a client without an answer."""

import asyncio
from contextlib import suppress
from typing import Any

from ray import serve
from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from adsray.serving.errors import REPLICA_LOST, error_response

_VARIABLES = {
    "RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH": f"{__name__}.middlewares",
    "RAY_SERVE_PROXY_READY_CHECK_TIMEOUT_S": "60",  # With Serve's 5 s, a busy machine fails to start.
}
CONTROLLER_OPTIONS = {"runtime_env": {"env_vars": _VARIABLES}}
"""The proxies inherit the controller's environment."""
LINGER_S = 10.0


def middlewares() -> list[Middleware]:
    return [Middleware(lost_replica_response), Middleware(lingering_close)]


def lost_replica_response(app: ASGIApp) -> ASGIApp:
    """When an Endpoint replica dies, Serve sends nothing, and its server makes a bare 500 of that."""

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        answered = False

        async def send_and_note(message: Message) -> None:
            nonlocal answered
            answered = True
            await send(message)

        await app(scope, receive, send_and_note)
        if scope["type"] == "http" and not answered:
            await error_response(*REPLICA_LOST)(scope, receive, send)

    return handle


def lingering_close(app: ASGIApp) -> ASGIApp:
    """Sends an early refusal at once, but ends it only after the upload, which is thrown away.

    A connection that is closed in mid-upload is reset, and a client such as urllib then never reads why.
    """

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        uploading, held_open = True, False

        async def receive_and_note() -> Message:
            nonlocal uploading
            message = await receive()
            uploading = message.get("more_body", False)
            return message

        async def send_all_but_the_end(message: Message) -> None:
            nonlocal held_open
            if uploading and message["type"] == "http.response.body" and not message.get("more_body"):
                message, held_open = {**message, "more_body": True}, True
            await send(message)

        await app(scope, receive_and_note, send_all_but_the_end)
        if held_open:
            with suppress(TimeoutError):
                async with asyncio.timeout(LINGER_S):
                    while uploading:
                        await receive_and_note()
            await send({"type": "http.response.body"})

    return handle


def proxy_address() -> tuple[str, int]:
    """Where Serve really listens, whatever the latest config says."""
    client: Any = serve.context._get_global_client()
    return client.http_config.host, client.http_config.port
