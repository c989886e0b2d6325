"""The studio's server. It listens on loopback, and answers only its own page."""

import asyncio
import secrets
import socket
import webbrowser
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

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

from rigcompile._errors import RigError, located
from rigcompile._formats.table import holds_scene
from rigcompile._io.audio import media_type
from rigcompile._io.files import read_bytes
from rigcompile._preview.page import WEB, page
from rigcompile._studio.messages import Value
from rigcompile._studio.session import Session
from rigcompile._studio.watching import Watcher

_WEB_FOLDERS = (WEB, Path(__file__).with_name("web"))  # the player's modules, and the studio's
_HEAD = (
    '<link rel="stylesheet" href="/web/style.css" />'
    '<script type="module" src="/web/studio.js"></script>'
)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}  # Windows' registry is often wrong.


class _EditBody(BaseModel):
    value: Value
    was: Value | None = None


class _RequestBody(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    edits: dict[str, _EditBody] = {}
    time: float = 0  # the playhead
    mesh: bool = False  # whether an overlay has the mesh
    seen: int = -1  # the version of the files that the page has


class Studio:
    """The web application for one scene."""

    def __init__(self, scene: Path, port: int) -> None:
        self._session = Session(scene)
        self._token = secrets.token_urlsafe(24)
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self.watcher = Watcher(lambda: self._session.files)
        self.app = Starlette(
            routes=[
                Route("/", self._page),
                Route("/web/{name}", self._web_file),
                Route("/audio", self._audio),
                Route("/api/{action}", self._api, methods=["POST"]),
            ],
            middleware=[Middleware(BaseHTTPMiddleware, self._guard)],
            lifespan=self._watching,
        )

    async def _guard(
        self, request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        """Keep another site from reaching it under a name of its own, or sending it anything."""
        host = request.headers.get("host")
        own_origin = f"http://{host}"
        if host not in self._hosts or request.headers.get("origin", own_origin) != own_origin:
            return PlainTextResponse("Open the address that `rigcompile studio` printed.", 403)

        token = request.headers.get("x-token", "")
        has_token = secrets.compare_digest(token.encode(), self._token.encode())
        if request.method not in ("GET", "HEAD") and not has_token:
            message = "This page is from an earlier run of the studio. Reload it."
            return PlainTextResponse(message, 403)

        response = await proceed(request)
        response.headers.update(_HEADERS)
        return response

    async def _page(self, _: Request) -> Response:
        return HTMLResponse(page(self._session.path.name, _HEAD, {"token": self._token}))

    async def _web_file(self, request: Request) -> Response:
        # The name is looked up, never joined to a folder, so it cannot lead out of one.
        files = {path.name: path for folder in _WEB_FOLDERS for path in folder.iterdir()}
        path = files.get(request.path_params["name"])
        if not path or path.suffix not in _MEDIA_TYPES:
            return Response(status_code=404)
        return FileResponse(path, media_type=_MEDIA_TYPES[path.suffix])

    async def _audio(self, _: Request) -> Response:
        audio = self._session.audio
        if audio:
            with suppress(RigError):  # The next build reports a file that cannot be read.
                return FileResponse(audio, media_type=await run_in_threadpool(media_type, audio))
        return Response(status_code=404)

    async def _api(self, request: Request) -> Response:
        try:
            body = _RequestBody.model_validate_json(await request.body())
        except ValidationError:
            return PlainTextResponse("That request cannot be read.", 400)
        name = request.path_params["action"]
        if name == "wait":
            return JSONResponse({"version": await self.watcher.wait(body.seen)})

        session = self._session
        edits = body.model_dump()["edits"]
        actions: dict[str, Callable[[], object]] = {
            "controls": session.controls,
            "draft": lambda: session.draft(edits, body.time),
            "build": lambda: session.build(edits),
            "overlay": lambda: session.overlay(body.time, body.mesh),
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
        task = asyncio.create_task(self.watcher.run())
        yield
        self.watcher.stop()
        await task


class _Server(uvicorn.Server):
    def __init__(self, studio: Studio) -> None:
        super().__init__(uvicorn.Config(studio.app, log_level="warning"))
        self._studio = studio

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._studio.watcher.wake()  # Otherwise a waiting page would hold up Ctrl-C.
        await super().shutdown(sockets)


def serve(scene: Path, port: int, open_browser: bool) -> None:
    """Run the studio until Ctrl-C. Port 0 takes any free one."""
    with located(str(scene)):
        read_bytes(scene)
        if not holds_scene(scene):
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
        _, port = listener.getsockname()
        address = f"http://127.0.0.1:{port}/"
        server = _Server(Studio(scene, port))
        print(f"The studio is at {address}  Press Ctrl-C to stop.", flush=True)
        if open_browser:
            webbrowser.open(address)
        with suppress(KeyboardInterrupt):
            server.run([listener])
