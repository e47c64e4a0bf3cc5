"""A viser server that only its own page, on this machine, can talk to."""

from functools import partial
from http import HTTPStatus
from unittest import mock
from urllib.parse import urlsplit

import viser
import websockets.asyncio.server
from websockets.asyncio.server import ServerConnection
from websockets.http11 import Request, Response

LOOPBACK = "127.0.0.1"


def start_server(port: int) -> viser.ViserServer:
    # Any site open in the browser may dial loopback. viser checks no origin and has no hook for
    # it, so the check goes into its call of websockets.
    serve = partial(websockets.asyncio.server.serve, process_response=_own_page_only)
    with mock.patch.object(websockets.asyncio.server, "serve", serve):
        server = viser.ViserServer(LOOPBACK, port, label="xnavdp", verbose=False)
    server.gui.configure_theme(show_logo=False, show_share_button=False)
    server.gui.main_panel.dock_right()
    return server


def _own_page_only(connection: ServerConnection, request: Request, response: Response) -> Response:
    host = request.headers.get("Host", "")
    is_local = urlsplit(f"//{host}").hostname in (LOOPBACK, "localhost")
    if not is_local or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
        return connection.respond(HTTPStatus.FORBIDDEN, "Only this view's own page may connect.\n")
    response.headers["X-Frame-Options"] = "DENY"
    return response
