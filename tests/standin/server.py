"""The HTTP/1.1 server on loopback, with a thread for each connection."""

import contextlib
import gzip
import json
import socket
import socketserver
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl

from .wire import Reply, Request


class Server(socketserver.ThreadingTCPServer):
    """Serves from construction until stop(). When serve returns None, the connection closes unanswered."""

    request_queue_size = 64

    def __init__(self, serve: Callable[[Request], Reply | None], clock: Callable[[], float]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.serve = serve
        self.clock = clock
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._connections: list[socket.socket] = []
        self._stopping = False
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def _accept(self) -> None:
        # Not serve_forever(), which notices a request to stop only when its poll times out.
        while not self._stopping:
            self.handle_request()

    def get_request(self) -> tuple[socket.socket, object]:
        connection, address = self.socket.accept()
        self._connections = [each for each in self._connections if each.fileno() >= 0] + [connection]
        return connection, address

    def stop(self) -> None:
        if self._stopping:
            return
        self._stopping = True
        self.socket.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        for connection in self._connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # clients may go away at any point
            super().handle()

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """GitHub.requests is the log."""

    def date_time_string(self, timestamp: int | None = None) -> str:
        return super().date_time_string(int(self.server.clock()))

    def _exchange(self) -> None:
        path, _, query = self.path.partition("?")
        request = Request(self.command, path, dict(parse_qsl(query, keep_blank_values=True)), self.headers,
                          self._read_content(), target=self.path)
        if request.is_api and not request.is_upload:
            with contextlib.suppress(ValueError):
                request.body = json.loads(request.content.decode())
        reply = self.server.serve(request)
        if reply is None:
            self.close_connection = True
            return
        request.status = reply.status
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        if reply.status not in (204, 304):
            self.send_header("Content-Length", str(len(reply.content)))
        self.end_headers()
        self.wfile.write(reply.content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _exchange

    def _read_content(self) -> bytes:
        if self.headers.get("Transfer-Encoding", "").lower() == "chunked":
            content = b"".join(iter(self._read_chunk, b""))
        else:
            content = self._read(int(self.headers.get("Content-Length", 0)))
        return gzip.decompress(content) if self.headers["Content-Encoding"] in ("gzip", "x-gzip") else content

    def _read_chunk(self) -> bytes:
        size = self.rfile.readline().partition(b";")[0]
        if not size:
            raise ConnectionResetError
        return self._read(int(size, 16) + 2)[:-2]

    def _read(self, size: int) -> bytes:
        data = self.rfile.read(size)
        if len(data) < size:
            raise ConnectionResetError
        return data
