"""A TCP proxy that injects network faults between a client and a real server."""

import contextlib
import queue
import socket
import threading
import time

from .process import HOST, reserve_port


class Proxy:
    """Listens from the moment it is made. `.url` is the server's (or the given `url`), by way of the proxy.

    delay     seconds added to each request
    latency   seconds by which replies arrive late, as over a long line: they do not wait for one another
    drip      seconds before each byte of a reply; a reply that has begun to drip goes on so after `heal`
    accepted  how many connections have been made
    held      how many requests and replies are being held back now
    requests  how many requests have arrived, whatever became of them
    turns     how often a client has begun to send, at first or after a reply: its round trips
    """

    def __init__(self, server, url=None, delay=0.0, latency=0.0):
        self._server_port = server.port
        self._holder = reserve_port()
        self.port = self._holder.getsockname()[1]
        self.address = f"{HOST}:{self.port}"
        self.url = (url or server.url).replace(f":{server.port}", f":{self.port}")
        self.delay, self.latency, self.drip = delay, latency, 0.0
        self.accepted = self.held = self.requests = self.turns = 0
        self._awaiting_reply = set()
        self._rewrite = None
        self._changed = threading.Condition()
        self._holding = {}
        self._silent = False
        self._sockets = set()
        self._listener = None
        self._listen()

    @property
    def open(self):
        """How many connections are open now."""
        return (len(self._sockets) + 1) // 2

    def silence(self):
        """Accepts connections and loses all traffic. A connection that lost any stays silent for good."""
        self._silent = True

    def refuse(self):
        """Cuts the connections, and refuses new ones."""
        if self._listener:
            _shut(self._listener)
            self._acceptor.join()
            self._listener = None
        self.cut()

    def cut(self):
        """Closes the open connections, losing what is held back on them. New ones work."""
        with self._changed:
            for end in self._sockets:
                _shut(end)
            self._sockets.clear()
            self._changed.notify_all()

    def redirect(self, server):
        """Sends new connections to another server, as a moved address does. Open ones stay where they are."""
        self._server_port = server.port

    def hold_requests(self, containing=b""):
        """Holds back requests (only those `containing` these bytes) until `release`, even if their client gives up."""
        with self._changed:
            self._holding["request"] = containing

    def hold_replies(self, containing=b""):
        """Lets the server do the work, but holds back its replies until `release`."""
        with self._changed:
            self._holding["reply"] = containing

    def rewrite_requests(self, old, new):
        """Replaces these bytes in every request, to draw an error from the server that a sound client never gets."""
        self._rewrite = (old, new)

    def release(self):
        """Delivers what was held back, and holds no more."""
        with self._changed:
            self._holding.clear()
            self._changed.notify_all()

    def heal(self):
        """Ends every fault."""
        self.delay, self.latency, self.drip, self._silent, self._rewrite = 0.0, 0.0, 0.0, False, None
        self.release()
        if not self._listener:
            self._listen()

    def stop(self):
        self.refuse()
        self._holder.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def _listen(self):
        self._listener = socket.create_server((HOST, self.port), backlog=1024)
        self._acceptor = _in_background(self._accept, self._listener)

    def _accept(self, listener):
        with listener, contextlib.suppress(OSError):
            while True:
                client, _ = listener.accept()
                with self._changed:
                    self.accepted += 1
                    self._sockets.add(client)
                _in_background(self._relay, client)

    def _relay(self, client):
        lost = threading.Event()
        with client, socket.socket() as server:
            with contextlib.suppress(OSError):
                server.connect((HOST, self._server_port))
                with self._changed:
                    if client not in self._sockets:
                        return
                    self._sockets.add(server)
                replies = _in_background(self._pump, "reply", server, client, lost)
                self._pump("request", client, server, lost)
                if lost.is_set():
                    _shut(server)
                replies.join()
            with self._changed:
                self._sockets -= {client, server}
                self._awaiting_reply.discard(lost)

    def _pump(self, kind, source, sink, lost):
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            for data in self._replies_from(source) if kind == "reply" else _chunks(source):
                if self._silent:
                    lost.set()
                self._count(kind, lost)
                if kind == "request":
                    time.sleep(self.delay)
                    data = data.replace(*self._rewrite) if self._rewrite else data
                if not lost.is_set():
                    self._wait_while_held(kind, data, source)
                    _send(sink, data, self.drip if kind == "reply" else 0)
        if not (lost.is_set() or self._silent):
            _shut(sink, socket.SHUT_WR)

    def _replies_from(self, server):
        """Once there is latency, another thread reads on, so that each chunk is timed from its own arrival."""
        for data in _chunks(server):
            if self.latency:
                break
            yield data
        else:
            return
        line = queue.SimpleQueue()

        def read_on():
            with contextlib.suppress(OSError):
                for chunk in _chunks(server):
                    line.put((time.monotonic() + self.latency, chunk))
            line.put(None)

        line.put((time.monotonic() + self.latency, data))
        _in_background(read_on)
        for due, chunk in iter(line.get, None):
            time.sleep(max(0, due - time.monotonic()))
            yield chunk

    def _count(self, kind, connection):
        with self._changed:
            if kind == "reply":
                self._awaiting_reply.discard(connection)
            else:
                self.requests += 1
                self.turns += connection not in self._awaiting_reply
                self._awaiting_reply.add(connection)

    def _wait_while_held(self, kind, data, source):
        def may_pass():
            return kind not in self._holding or self._holding[kind] not in data or source not in self._sockets

        with self._changed:
            if not may_pass():
                self.held += 1
                self._changed.wait_for(may_pass)
                self.held -= 1


def _chunks(source):
    return iter(lambda: source.recv(65536), b"")


def _send(sink, data, pause):
    for part in [bytes([byte]) for byte in data] if pause else [data]:
        time.sleep(pause)
        sink.sendall(part)


def _shut(end, how=socket.SHUT_RDWR):
    with contextlib.suppress(OSError):
        end.shutdown(how)


def _in_background(work, *args):
    thread = threading.Thread(target=work, args=args, daemon=True)
    thread.start()
    return thread
