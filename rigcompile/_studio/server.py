"""The studio's server. It listens on loopback, and answers only its own page."""

import asyncio
import secrets
import socket
import webbrowser
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import uvicorn
from pydantic import BaseModel, ConfigDict, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import (
    FileResponse,
    HTMLResponse,
    JSONResponse,
    PlainTextResponse,
    Response,
)
from starlette.routing import Route
from watchfiles import awatch

from rigcompile._errors import RigError, located
from rigcompile._io.files import read_bytes, stamp
from rigcompile._preview.page import WEB, page
from rigcompile._studio.session import Session

_WEB = Path(__file__).with_name("web")
_HEAD = '<link rel="stylesheet" href="/web/style.css" /><script type="module" src="/web/studio.js"></script>'
_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'"
_MEDIA = {".js": "text/javascript", ".css": "text/css"}  # Windows' registry often has other ideas.
_LONGEST_WAIT = 20  # seconds


class _Edit(BaseModel):
    value: int | float | str
    was: int | float | str | None = None


class _Ask(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)
    edits: dict[str, _Edit] = {}
    time: float = 0
    mesh: bool = False
    seen: int = -1


class Studio:
    def __init__(self, scene: Path, port: int) -> None:
        self._session, self._token = Session(scene), secrets.token_urlsafe(24)
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self._version, self._changed, self.stopping = 0, asyncio.Event(), asyncio.Event()
        routes = [
            Route("/", self._page),
            Route("/web/{name}", self._web),
            Route("/audio", self._audio),
            Route("/api/{action}", self._api, methods=["POST"]),
        ]
        self.app = Starlette(
            routes=routes,
            middleware=[Middleware(BaseHTTPMiddleware, self._guard)],
            lifespan=self._watching,
        )

    async def _guard(
        self, request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        """Another site can neither reach it under a name of its own, nor send it anything."""
        host, headers = request.headers.get("host"), request.headers
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("Open the address that `rigcompile studio` printed.", 403)
        if request.method not in ("GET", "HEAD") and not secrets.compare_digest(
            headers.get("x-token", "").encode(), self._token.encode()
        ):
            return PlainTextResponse(
                "This page is from an earlier run of the studio. Reload it.", 403
            )
        response = await proceed(request)
        response.headers.update(
            {
                "Content-Security-Policy": _POLICY,
                "Cache-Control": "no-store",
                "Cross-Origin-Resource-Policy": "same-origin",
            }
        )
        return response

    async def _page(self, _: Request) -> Response:
        return HTMLResponse(page(self._session.path.name, _HEAD, {"token": self._token}))

    async def _web(self, request: Request) -> Response:
        files = {
            path.name: path
            for folder in (WEB, _WEB)
            for path in folder.iterdir()
            if path.suffix in _MEDIA
        }
        path = files.get(request.path_params["name"])
        return (
            FileResponse(path, media_type=_MEDIA[path.suffix])
            if path
            else Response(status_code=404)
        )

    async def _audio(self, _: Request) -> Response:
        audio = self._session.audio
        return FileResponse(audio) if audio and audio.is_file() else Response(status_code=404)

    async def _api(self, request: Request) -> Response:
        try:
            ask = _Ask.model_validate_json(await request.body())
        except ValidationError:
            return PlainTextResponse("That request cannot be read.", 400)
        session, edits, name = (
            self._session,
            ask.model_dump()["edits"],
            request.path_params["action"],
        )
        if name == "wait":
            if ask.seen == self._version:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._changed.wait(), _LONGEST_WAIT)
            return JSONResponse({"version": self._version})
        actions: dict[str, Callable[[], Any]] = {
            "controls": session.controls,
            "draft": lambda: session.draft(edits, ask.time),
            "build": lambda: session.build(edits),
            "overlay": lambda: session.overlay(ask.time, ask.mesh),
            "save": lambda: session.save(edits),
            "export": lambda: session.export(edits),
        }
        if name not in actions:
            return Response(status_code=404)
        try:
            return JSONResponse(await run_in_threadpool(actions[name]))
        except RigError as error:
            return PlainTextResponse(str(error).encode("utf-8", "replace"), 422)

    @asynccontextmanager
    async def _watching(self, _: Starlette) -> AsyncIterator[None]:
        task = asyncio.create_task(self._watch())
        yield
        self.stopping.set()
        await task

    async def _watch(self) -> None:
        """Folders are watched, because editors save by replacing a file. The set grows with the scene."""
        stamps: dict[Path, object] = {}
        while not self.stopping.is_set():
            folders = self._folders()
            async for _ in awatch(
                *folders,
                recursive=False,
                stop_event=self.stopping,
                rust_timeout=300,
                yield_on_timeout=True,
                watch_filter=None,
            ):
                now = {path: stamp(path) for path in self._session.files}
                if any(stamps.get(path, value) != value for path, value in now.items()):
                    self._version += 1
                    self.wake()
                stamps = now
                if self._folders() != folders:
                    break

    def _folders(self) -> set[Path]:
        return {
            Path.cwd(),
            *(path.absolute().parent for path in self._session.files if path.parent.is_dir()),
        }

    def wake(self) -> None:
        """Answer the pages that are waiting for a change."""
        self._changed.set()
        self._changed = asyncio.Event()


def serve(scene: Path, port: int, open_browser: bool) -> None:
    with located(str(scene)):
        read_bytes(scene)
        if scene.suffix.lower() != ".toml":
            raise RigError(
                "the studio tunes a scene file. Make one for this model with `rigcompile init`."
            )
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise RigError(
            f"cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from None
    with listener:
        port = listener.getsockname()[1]
        studio = Studio(scene, port)
        print(f"The studio is at http://127.0.0.1:{port}/  Press Ctrl-C to stop.", flush=True)
        if open_browser:
            webbrowser.open(f"http://127.0.0.1:{port}/")
        with suppress(KeyboardInterrupt):
            _Server(uvicorn.Config(studio.app, log_level="warning"), studio).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, studio: Studio) -> None:
        super().__init__(config)
        self._studio = studio

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._studio.wake()  # Otherwise a waiting page would hold up Ctrl-C.
        await super().shutdown(sockets)
