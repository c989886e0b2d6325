"""The studio's server. It listens on loopback, and answers only its own page."""

import asyncio
import json
import secrets
import socket
import sys
import webbrowser
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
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

from rigcompile._errors import RigError
from rigcompile._io.audio import media_type
from rigcompile._preview.page import WEB, page
from rigcompile._studio.actions import ACTIONS, PageRequest
from rigcompile._studio.messages import Value
from rigcompile._studio.options import list_options
from rigcompile._studio.session import Session
from rigcompile._studio.view import without_path
from rigcompile._studio.watching import Watcher
from rigcompile._studio.workspace import Workspace

_STUDIO_WEB = Path(__file__).with_name("web")
_WEB_FOLDERS = (WEB, _STUDIO_WEB)  # the player's modules, and the studio's
_HEAD = (
    '<link rel="stylesheet" href="/web/style.css" />'
    '<link rel="stylesheet" href="/web/studio.css" />'
    '<script type="module" src="/web/studio.js"></script>'
)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}  # Windows' registry is often wrong.
# Seconds. A frame gives up the GIL at each of its many small NumPy calls, and would otherwise wait
# 5 ms to get it back from a build.
_SWITCH_INTERVAL = 0.0002
_CHANGING_ACTIONS = {"open", "add", "edit", "undo", "redo", "revert", "drop-held", "save"}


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
    """The web application. /page and /upload are for its own page, and /api is for programs."""

    def __init__(self, workspace: Workspace, port: int) -> None:
        self._workspace = workspace
        self._session: Session | None = None  # from the first request under /api
        self._token = secrets.token_urlsafe(24)
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self.watcher = Watcher(self._watched_files)
        self.app = Starlette(
            routes=[
                Route("/", self._page),
                Route("/web/{name}", self._web_file),
                Route("/audio", self._audio),
                Route("/api/{action}", self._api, methods=["POST"]),
                Route("/page/{action}", self._page_action, methods=["POST"]),
                Route("/upload", self._upload, methods=["POST"]),
            ],
            middleware=[Middleware(BaseHTTPMiddleware, self._guard)],
            lifespan=self._watching,
        )

    def stop_waiting(self) -> None:
        """End the requests that would hold up Ctrl-C: those that wait for a change, or a build."""
        self.watcher.wake()
        if self._workspace.project:
            self._workspace.project.is_closing = True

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
        project = self._workspace.project
        template = (_STUDIO_WEB / "studio.html").read_text("utf-8")
        data = {"token": self._token, "options": list_options()}
        return HTMLResponse(page(template, project.path.name if project else "", _HEAD, data))

    async def _web_file(self, request: Request) -> Response:
        # The name is looked up, never joined to a folder, so it cannot lead out of one.
        files = {path.name: path for folder in _WEB_FOLDERS for path in folder.iterdir()}
        path = files.get(request.path_params["name"])
        if not path or path.suffix not in _MEDIA_TYPES:
            return Response(status_code=404)
        return FileResponse(path, media_type=_MEDIA_TYPES[path.suffix])

    async def _audio(self, _: Request) -> Response:
        project = self._workspace.project
        scene = (await run_in_threadpool(project.refresh)).scene if project else None
        audio = scene.audio_path if scene else None
        if audio:
            with suppress(RigError):  # The next build reports a file that cannot be read.
                return FileResponse(audio, media_type=await run_in_threadpool(media_type, audio))
        return Response(status_code=404)

    async def _upload(self, request: Request) -> Response:
        name = request.query_params.get("name", "")
        stated_size = int(request.headers.get("content-length", 0))
        try:
            await self._workspace.uploads.receive(name, request.stream(), stated_size)
        except RigError as error:
            return _refusal(str(error))
        return JSONResponse(None)

    async def _page_action(self, request: Request) -> Response:
        try:
            body = PageRequest.model_validate_json(await request.body())
        except ValidationError:
            return PlainTextResponse("That request cannot be read.", 400)
        name = request.path_params["action"]
        if name not in ACTIONS:
            return Response(status_code=404)

        workspace = self._workspace
        try:
            answer = await run_in_threadpool(ACTIONS[name], workspace, body)
        except RigError as error:
            project = workspace.project
            return _refusal(without_path(project.path, error) if project else str(error))
        if name in _CHANGING_ACTIONS:
            self.watcher.count_change()  # The other tabs look again.
        # Unlike JSONResponse, this escapes the lone surrogates that a file's name can hold.
        return Response(json.dumps(answer), media_type="application/json")

    async def _api(self, request: Request) -> Response:
        try:
            body = _RequestBody.model_validate_json(await request.body())
        except ValidationError:
            return PlainTextResponse("That request cannot be read.", 400)
        name = request.path_params["action"]
        if name == "wait":
            return JSONResponse({"version": await self.watcher.wait(body.seen)})

        if not self._workspace.project:
            return _refusal("no project is open. Start the studio with a scene file.")
        if not self._session:
            self._session = Session(self._workspace.project.path)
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
            return _refusal(str(error))

    def _watched_files(self) -> set[Path]:
        project = self._workspace.project
        files = project.files if project else set()
        return files | self._session.files if self._session else files

    @asynccontextmanager
    async def _watching(self, _: Starlette) -> AsyncIterator[None]:
        task = asyncio.create_task(self.watcher.run())
        yield
        self.watcher.stop()
        await task


def _refusal(message: str) -> Response:
    return PlainTextResponse(message.encode("utf-8", "replace"), 422)


class _Server(uvicorn.Server):
    def __init__(self, studio: Studio) -> None:
        super().__init__(uvicorn.Config(studio.app, log_level="warning"))
        self._studio = studio

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._studio.stop_waiting()
        await super().shutdown(sockets)


def serve(given: Path | None, port: int, open_browser: bool) -> None:
    """Run the studio until Ctrl-C. Port 0 takes any free one."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise RigError(
            f"cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from None

    with listener, closing((workspace := Workspace(given)).uploads):
        _, port = listener.getsockname()
        address = f"http://127.0.0.1:{port}/"
        server = _Server(Studio(workspace, port))
        sys.setswitchinterval(_SWITCH_INTERVAL)
        print(f"The studio is at {address}  Press Ctrl-C to stop.", flush=True)
        if open_browser:
            webbrowser.open(address)
        with suppress(KeyboardInterrupt):
            server.run([listener])
