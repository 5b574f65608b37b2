"""Who may draw from `idgen serve`, and its limits."""

import contextlib
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.common import ROOT, wait_until
from support.idgen_command import run
from support.snippets import snippets

NEXT = "/v1/sequences/orders/next"


def refusal(*flags):
    """The store cannot be opened, so a server that got past the guard would still never listen."""
    status, printed = run("store=file:/dev/null/ids [plain] [fl*] kind=time", "serve", *map(str, flags))
    assert status in (1, 2)
    return printed


def read_to_the_end(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read().decode()


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_an_address_that_others_reach_needs_tokens_or_the_flag(address, tokens):
    assert "--tokens FILE, or --no-tokens" in refusal("--listen", address)
    for flags in (["--no-tokens"], tokens):
        assert "/dev/null/ids" in refusal("--listen", address, *flags)


def test_wrong_flags_are_refused_with_their_cause(tokens, serve, store):
    assert "as in 127.0.0.1:8080" in refusal("--listen", "8080")
    assert all(f"[{name}] kind=time" in refusal("--snowflake", name) for name in ("plain", "flakes"))
    assert "cannot be used with" in refusal("--no-tokens", *tokens)
    assert "no-such-file" in refusal("--tokens", "no-such-file")
    status, printed = run(store, "serve", "--listen", serve(store).address)
    assert status == 1 and "cannot listen on" in printed


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# nothing yet\n", "has no token"),
        ("a b\nhunter2\n", "line 2: the token has no names"),
        ("hunter2=orders\n", "has no names"),
        ("hunter2: orders\n", "with spaces between"),
        ("hunter2 a, b\n", "with spaces between"),
        ("hunter2 a,b\n", "with spaces between"),
        ("hunter2 = orders\n", "with spaces between"),
        ('"hunter2" orders\n', "without quotes"),
        ("“hunter2” orders\n", "ASCII"),
        ("hunter2 *-eu\n", "only at the end"),
    ],
)
def test_a_wrong_file_of_tokens_is_refused_and_not_shown(tmp_path, text, cause):
    (tmp_path / "tokens").write_text(text)
    printed = refusal("--tokens", tmp_path / "tokens")
    assert cause in printed and "hunter2" not in printed


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_manuals_tokens_work_however_the_file_was_saved(serve, store, tmp_path, encoding):
    text = snippets("docs/serve.md", "text")[0] + "token-of-the-shop\tmore  # a row of tinyid's\n"
    (tmp_path / "tokens").write_text(text, encoding=encoding, newline="\r\n")
    server = serve(store, "--tokens", tmp_path / "tokens", "--allow-new-names")
    assert [server.ids(name, token="token-of-the-shop") for name in ("orders", "inv-a", "more")] == [["1"]] * 3
    assert server.ask("/metrics", token="token-of-the-monitoring").status == 200


def test_a_token_reaches_its_names_alone_and_is_never_shown(serve, store, tokens):
    server, answers = serve(f"{store} [t] kind=time", *tokens, "--allow-new-names", "--snowflake", "t"), []
    paths = ["/v1/sequences/orders2/next", "/v1/sequences/inv/decode?id=1", "/api/segment/get/other", "/metrics"]
    for path in [*paths, "/api/snowflake/get/orders"]:
        answers += [server.ask(path, token=token) for token in (None, "shop-secre", "shop-secret")]
        assert [answer.status for answer in answers[-3:]] == [401, 401, 403]
    assert answers[0].headers["WWW-Authenticate"] == "Bearer"
    answers += [server.ask(f"{NEXT}?{query}", token="shop-secret") for query in ("shop-secret", "token=shop-secret")]
    assert server.ask("/api/segment/get/orders?token=shop-secret").body == "1"
    answers.append(server.ask("/api/segment/get/a&token=shop-secret", token="shop-secret"))
    assert server.ask("/metrics?token=other-secret").status == 401
    assert server.ids("orders", Authorization="bearer  shop-secret") == ["2"]
    assert [server.ask(path).status for path in ("/livez", "/readyz")] == [200, 200]
    answers.append(server.ask("/metrics", token="other-secret"))
    assert server.end() == 0
    assert "secre" not in server.log() + "".join(answer.body for answer in answers)


def test_a_request_past_a_limit_is_refused_before_it_is_whole(serve, store):
    server = serve(f"{store} [orders]")
    cases = {
        f"GET {NEXT} HTTP/1.1\r\nX: ".ljust(16 * 1024, "x"): 431,
        f"GET {NEXT} HTTP/1.1\r\n" + "X: y\r\n" * 101: 431,
        f"POST {NEXT} HTTP/1.1\r\nContent-Length: 4097\r\n\r\n": 413,
        f"POST {NEXT} HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n2000\r\n{'x' * 4097}": 413,
        "hello\r\n\r\n": 400,
    }
    for request, status in cases.items():
        connection = server.connect()
        connection.sendall(request.encode())
        assert read_to_the_end(connection).startswith(f"HTTP/1.1 {status} ")
    assert server.ids("orders") == ["1"]


def test_slow_clients_are_cut_off_and_hold_up_nobody(serve, store):
    server = serve(f"{store} [orders]")
    silent, slow_head, slow_body = (server.connect() for _ in range(3))
    slow_head.sendall(b"GET /livez HTT")
    slow_body.sendall(f"POST {NEXT} HTTP/1.1\r\nContent-Length: 9\r\n\r\ncount".encode())
    with server.client() as kept_alive:
        assert server.ids("orders", over=kept_alive) == ["1"]
        assert [read_to_the_end(each)[:12] for each in (silent, slow_head, slow_body)] == ["", "", "HTTP/1.1 408"]
        assert server.ids("orders", over=kept_alive) == ["2"]


def test_too_many_clients_are_refused_until_some_leave(serve, store):
    server = serve(f"{store} [orders]", "--max-connections", "3")
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(server.client()) for _ in range(3)]
        for client in clients:
            wait_until(lambda client=client: server.ask(NEXT, over=client).status == 200)
        refused = server.ask(NEXT)
        assert (refused.status, refused.headers["Retry-After"], refused.json["error"]["status"]) == (503, "1", "LIMIT")
        assert server.ask("/livez").status == server.ask("/metrics").status == 200
        assert server.ids("orders", over=clients[0]) == ["4"]
    wait_until(lambda: server.ask(NEXT).status == 200 and "accepting connections again" in server.log())
    assert "refusing connections: 3 are open" in server.log()


def test_large_batches_wait_for_room_and_shut_out_no_small_one(serve, redis):
    server = serve(
        f"store={redis.url} ledger=none timeout=5m [orders] step=100000 [stalled] step=100000", "--allow-new-names"
    )
    batch, segment = (f"/tinyid/id/{route}bizType=stalled" for route in ("nextId?batchSize=100000&", "nextSegmentId?"))
    server.ids("orders")
    redis.freeze()
    with ThreadPoolExecutor(30) as threads:
        waiting = [threads.submit(server.ask, path) for path in [batch, segment] * 15]
        wait_until(lambda: 'idgen_waiting_callers{sequence="stalled"} 25' in server.ask("/metrics").body)
        assert len(server.ids("orders", "count=1000")) == 1000
        redis.thaw()
        assert {each.result().json["code"] for each in waiting} == {200}


def test_a_client_that_does_not_take_a_large_batch_is_cut_off(serve, store):
    server = serve(f"{store} [orders] start={10**18}")
    with contextlib.ExitStack() as stack:
        for _ in range(12):
            request = b"GET /tinyid/id/nextIdSimple?bizType=orders&batchSize=100000 HTTP/1.1\r\n\r\n"
            stack.enter_context(server.connect()).sendall(request * 8)
        wait_until(lambda: "idgen_http_connections 1\n" in server.ask("/metrics").body, 30)
        assert len(server.ids("orders", "count=10000")) == 10_000


def test_only_a_request_with_a_token_keeps_its_connection(serve, store, tokens):
    server = serve(f"{store} [orders]", *tokens)
    for path in (NEXT, "/livez", "/nothing", "/tinyid/id/nextId?bizType=orders"):
        assert server.ask(path).headers["Connection"] == "close"
    assert "Connection" not in server.ask(NEXT, token="shop-secret").headers


def test_neither_the_library_nor_the_demo_compiles_the_http_server():
    def output_of(*command):
        return subprocess.check_output(command, cwd=ROOT, text=True)

    tree = ["cargo", "tree", "--locked", "--edges=normal", "--prefix=none"]
    assert "\nhyper " in output_of(*tree, "--features=serve")
    assert not {"hyper", "tokio"} & set(output_of(*tree).split())
    assert "serve" not in output_of("make", "--dry-run", "demo") and "serve" in output_of("make", "--dry-run", "lib")
