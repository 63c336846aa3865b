"""Runs in Serve's proxy. When an Endpoint replica dies, that leaves its requests with a bare 500."""

from starlette.middleware import Middleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from adsray.distributed.serve.refusals import refusal

CONTROLLER_OPTIONS = {
    "runtime_env": {"env_vars": {"RAY_SERVE_HTTP_PROXY_CALLBACK_IMPORT_PATH": f"{__name__}.middlewares"}}
}
"""The proxies inherit the controller's environment."""


def middlewares() -> list[Middleware]:
    return [Middleware(AnswerForTheLost)]


class AnswerForTheLost:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answered = False

        async def send_and_note(message: Message) -> None:
            nonlocal answered
            answered = True
            await send(message)

        await self._app(scope, receive, send_and_note)
        if scope["type"] == "http" and not answered:
            await refusal("interrupted", "a replica was lost. Try again soon")(scope, receive, send)
