"""Requests a second of `idgen serve` beside nginx with a fixed text, and any Leaf: rates.py [LEAF_URL]"""

import contextlib
import re
import socket
import statistics
import subprocess
import sys
from pathlib import Path

from support.http_server import IdServer
from support.process import HOST, Server, find_program
from support.servers import MariaDB

ROUNDS, SECONDS, WARM_UP_SECONDS = 7, 4, 60


class Nginx(Server):
    """One worker, as idgen has one thread. It keeps a connection for good, and logs no request."""

    def command_line(self):
        temporary = "".join(f"{use}_temp_path tmp;" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        site = f"server {{ listen {self.address}; location / {{ return 200 1234567; }} }}"
        (self.folder / "conf").write_text(
            "daemon off; master_process off; pid pid; events {} "
            f"http {{ access_log off; keepalive_requests 1000000000; {temporary} {site} }}"
        )
        return [find_program("nginx"), "-p", self.folder, "-c", "conf", "-e", "stderr"]

    def is_ready(self):
        with contextlib.suppress(ConnectionError), socket.create_connection((HOST, self.port)):
            return True


def rate(url: str, seconds: int) -> float:
    report = subprocess.check_output(["wrk", "-t1", "-c32", f"-d{seconds}s", url], text=True)
    if "Non-2xx" in report or "Socket errors" in report:
        sys.exit(report)
    return float(re.findall(r"Requests/sec: +(\S+)", report)[0])


def main() -> None:
    with MariaDB() as mariadb, Nginx() as nginx, IdServer(f"store={mariadb.new_database()} [orders]") as server:
        urls = {
            "nginx": f"http://{nginx.address}/api/segment/get/orders",
            "idgen, Leaf's route": f"http://{server.address}/api/segment/get/orders",
            "idgen, its own route": f"http://{server.address}/v1/sequences/orders/next",
        }
        for leaf in sys.argv[1:2]:
            urls["Leaf"] = leaf
            rate(leaf, WARM_UP_SECONDS)
        rounds = [{name: rate(url, SECONDS) for name, url in urls.items()} for _ in range(ROUNDS)]
        peak = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[0]
    for name in urls:
        ratios = (
            f"{statistics.median(r[name] / r[peer] for r in rounds):6.2f} x {peer}" for peer in urls if "," not in peer
        )
        print(f"{name:22}{statistics.median(rates[name] for rates in rounds):9.0f} a second", *ratios)
    print(f"idgen's resident memory at its peak: {int(peak) / 1024:.1f} MB")


if __name__ == "__main__":
    main()
