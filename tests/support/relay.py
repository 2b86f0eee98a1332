"""A go-between on loopback for one other loopback server: its TLS front, or a proxy that leads only to it."""
from __future__ import annotations

import contextlib
import select
import socket
import socketserver
import ssl
import subprocess
import threading
from pathlib import Path


def tls_1_3_only(certificate: Path) -> ssl.SSLContext:
    """Writes a self-signed certificate for 127.0.0.1, and returns the settings of a server that presents it."""
    key = certificate.with_suffix(".key")
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                    "-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1", "-days", "2",
                    "-keyout", str(key), "-out", str(certificate)], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_3
    context.load_cert_chain(certificate, key)
    return context


class Relay(socketserver.ThreadingTCPServer):
    """Passes bytes on to `port`, and answers CONNECT itself. With `cut_after`, the first connection breaks once so many
    bytes have come back."""

    daemon_threads = True

    def __init__(self, port: int, tls: ssl.SSLContext | None = None, cut_after: int | None = None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.behind = port
        self.tls = tls
        self.cut_after = cut_after
        self.port = self.server_address[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        self.openings: list[bytes] = []  # what the client sent first, for each connection
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(socketserver.BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.server.behind)) as behind:
            tls = self.server.tls
            with tls.wrap_socket(self.request, server_side=True) if tls else self.request as client:
                opening = client.recv(1 << 16)
                self.server.openings.append(opening)
                if opening.startswith(b"CONNECT "):
                    client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    behind.sendall(opening)
                self._copy(client, behind)

    def _copy(self, client: socket.socket, behind: socket.socket) -> None:
        allowance, self.server.cut_after = self.server.cut_after, None
        while True:
            source = select.select([client, behind], [], [])[0][0]
            data = source.recv(1 << 16)
            if source is behind and allowance is not None:
                data = data[:allowance]
                allowance -= len(data)
            (behind if source is client else client).sendall(data)
            if not data or allowance == 0:
                return
