"""`idgen serve` as a disposable server, and a client of it."""

import contextlib
import http.client
import json
import socket
from typing import NamedTuple

from .common import RELEASE
from .process import HOST, Server


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: str

    @property
    def json(self):
        return json.loads(self.body)


class IdServer(Server):
    """`config` may be changed between starts."""

    def __init__(self, config, *flags):
        super().__init__(*flags)
        self.config = config

    def command_line(self):
        return [RELEASE / "idgen", "serve", "--config", self.config, "--listen", self.address, *self.args]

    def is_ready(self):
        with contextlib.suppress(ConnectionError):
            return self.ask("/livez").status == 200

    def connect(self):
        return socket.create_connection((HOST, self.port), timeout=60)

    def client(self):
        return contextlib.closing(http.client.HTTPConnection(HOST, self.port, timeout=60))

    def ask(self, path, method="GET", body=None, token=None, over=None, **headers):
        """`over` is a `client` to use. Every answer that any test gets is checked for what forbids caching."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        with contextlib.nullcontext(over) if over else self.client() as client:
            client.request(method, path, body, headers)
            response = client.getresponse()
            assert response.headers["Cache-Control"] == "no-store"
            return Answer(response.status, response.headers, response.read().decode())

    def ids(self, name, query="", **options):
        answer = self.ask(f"/v1/sequences/{name}/next?{query}", **options)
        assert answer.status == 200, answer.body
        return answer.json["ids"]

    def end(self):
        """SIGTERM. Returns the exit status."""
        process, self.process = self.process, None
        process.terminate()
        return process.wait(60)
