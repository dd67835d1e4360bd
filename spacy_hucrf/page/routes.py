"""The page's files, and its requests. Each runs in a thread, and is one call to the desk."""

import json
import mimetypes
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Query, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from ..base.errors import HucrfError
from ..model.targets import Mark
from ..tools.live.desk import Desk
from ..tools.live.store import INTENTS, Conflict
from .build import Build

Text = Annotated[str, Body(embed=True)]
Optional = Annotated[str | None, Body(embed=True)]
Words = Annotated[str, Query(max_length=200)]


class _Json(JSONResponse):
    """In ASCII, since a file's name may be no valid text."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


def _refuse(_: Request, error: Exception) -> _Json:
    if isinstance(error, Conflict):
        return _Json({"error": str(error), "version": error.version}, 409)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return _Json({"error": f"{first['msg']} ({first['loc'][-1]})."}, 422)
    return _Json({"error": str(error)}, 400)


def application(desk: Desk, build: Build) -> FastAPI:
    refused = dict.fromkeys([HucrfError, OSError, RequestValidationError], _refuse)
    app = FastAPI(openapi_url=None, default_response_class=_Json, exception_handlers=refused)  # type: ignore[arg-type]

    @app.get("/api/state")
    def state() -> _Json:
        return _Json(desk.state() | {"build": build.state()})

    @app.post("/api/next")
    def next_passage() -> _Json:
        return _Json(desk.next())

    @app.get("/api/passages")
    def found(words: Words = "", label: str = "") -> _Json:
        return _Json(desk.found(words, label))

    @app.get("/api/passages/{key}")
    def opened(key: str) -> _Json:
        return _Json(desk.opened(key))

    @app.get("/api/answers")
    def review(words: Words = "", label: str = "", most: int = 50) -> _Json:
        return _Json(desk.review(words, label, most))

    @app.put("/api/answers/{key}")
    def answer(
        key: str,
        marks: Annotated[list[tuple[int, int, str]] | None, Body()] = None,
        labels: Annotated[tuple[str, ...], Body()] = (),
        intent: Optional = None,
        base: Optional = None,
    ) -> _Json:
        own = None if marks is None else [Mark(*mark) for mark in marks]
        return _Json({"version": desk.answer(key, own, labels, base, intent or "")})

    @app.delete("/api/answers/{key}")
    def take_back(key: str, base: Optional = None) -> None:
        desk.take_back(key, base)

    @app.post("/api/labels")
    def change_label(old: Text = "", new: Optional = None) -> None:
        desk.change_label(old, new)

    @app.post("/api/intents")
    def change_intent(old: Text = "", new: Optional = None) -> None:
        desk.change_label(old, new, INTENTS)

    @app.get("/api/curve")
    def curve() -> _Json:
        return _Json(desk.curve())

    @app.post("/api/try")
    def tried(text: Text) -> _Json:
        return _Json(desk.tried(text))

    app.post("/api/build")(build.start)
    app.delete("/api/build")(build.close)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    app.mount("/", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    return app
