"""Lets in only this page, at the address that was printed."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # a tunnel may end at any port
_REFUSAL = "Open the whole address that `hucrf label` printed when it last started."
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _matches(given: str, secret: str) -> bool:
    return bool(secret) and secrets.compare_digest(given.encode(errors="replace"), secret.encode())


class Guard:
    """The secret is the first part of every path. A cookie would go to other ports too."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self.secret, self._ticket = app, secrets.token_hex(16), ""

    def ticket(self) -> str:
        """Stands for the secret once. Other users can read the command line of a browser."""
        self._ticket = secrets.token_hex(16)
        return self._ticket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        root = f"/{self.secret}"
        await self._choice(scope, root)(scope | {"root_path": root}, receive, send_with_headers)  # type: ignore[operator]

    def _choice(self, scope: Scope, root: str) -> ASGIApp:
        headers, first = Headers(scope=scope), scope["path"].removeprefix("/").partition("/")[0]
        host = headers.get("host", "")
        if _HOST.fullmatch(host) and headers.get("origin") in (None, f"http://{host}"):
            if _matches(first, self.secret):
                return RedirectResponse(f"{root}/") if scope["path"] == root else self._app
            if _matches(first, self._ticket):
                self._ticket = ""
                return RedirectResponse(f"{root}/")
        return PlainTextResponse(_REFUSAL, 403)
