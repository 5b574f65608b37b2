"""Leaf's and tinyid's routes. The expected answers are those of their real servers."""

import pytest
from support.every_kind import succeed

LEAF, TINYID = "/api/segment/get/", "/tinyid/id/"
FORM = {"Content_Type": "application/x-www-form-urlencoded"}


def test_leafs_route_gives_the_number_to_any_method(serve, store):
    server = serve(f"{store} [a] format=A-{{n}}")
    answers = [server.ask(f"{LEAF}a?any=thing", method) for method in ("GET", "POST", "PUT", "DELETE", "PATCH")]
    assert [answer.body for answer in answers] == ["1", "2", "3", "4", "5"]
    assert {(answer.status, answer.headers["Content-Type"]) for answer in answers} == {
        (200, "text/plain;charset=UTF-8")
    }


def test_a_key_names_the_sequence_that_it_names_in_leaf(serve, store):
    server = serve(f"{store} [a] start=100 [a.b] start=200 [订单] start=300 [a+b] start=400")
    keys = {
        "a/": 1,
        "a;x=1": 1,
        "a.b": 1,
        "a.": 1,
        "a.b/": 2,
        "a.b.json": 2,
        "%E8%AE%A2%E5%8D%95": 3,
        "a+b": 4,
        "%61": 1,
    }
    assert {key: int(server.ask(LEAF + key).body) // 100 for key in keys} == keys
    assert [server.ask(LEAF + key).status for key in ("", "a/b", "A")] == [404, 404, 500]
    assert server.ask("/api//segment/get///a//").body.startswith("10")


def test_every_failure_of_leafs_routes_is_500(serve, store):
    server = serve(f"{store} [full] max_id=1 [text] format=A{{date:%F}}{{n}} reset=day")
    server.ask(f"{LEAF}full")
    failures = {
        "segment/get/typo": "UNKNOWN_SEQUENCE",
        "segment/get/full": "EXHAUSTED",
        "segment/get/text": "/v1/sequences/NAME/next",
    }
    for path, cause in (failures | {"snowflake/get/a": "--snowflake", "segment/get/%00": "control"}).items():
        answer = server.ask(f"/api/{path}")
        assert answer.status == 500 and cause in answer.body


def test_leafs_snowflake_route_has_one_sequence_whatever_the_key(serve, store):
    server = serve(f"{store} [flakes] kind=time epoch=1288834974657 slots=512-1023", "--snowflake", "flakes")
    ids = [int(server.ask(f"/api/snowflake/get/{key}").body) for key in ("a", "b", "%FF", "flakes")]
    assert ids == sorted(set(ids)) and len({id_ >> 12 & 1023 for id_ in ids}) == 1 and ids[0] >> 12 & 1023 >= 512


def test_tinyids_batches(serve, store):
    server = serve(f"{store} [a]")

    def body(request, **options):
        return server.ask(f"{TINYID}{request}", **options).body

    assert body("nextId?bizType=a&batchSize=2&token=any") == '{"data":[1,2],"code":200,"message":""}'
    assert body("nextId?bizType=a&batchSize=") == '{"data":[3],"code":200,"message":""}'
    assert body("nextIdSimple?batchSize=3", method="POST", body="bizType=a", **FORM) == "4,5,6"
    for size in (0, -1):
        assert body(f"nextId?bizType=a&batchSize={size}") == '{"data":[],"code":200,"message":""}'
        assert body(f"nextIdSimple?bizType=a&batchSize={size}") == ""
    assert [server.ask(f"{TINYID}nextId?bizType=a&batchSize={size}").status for size in ("x", 2**31)] == [400, 400]
    assert body("nextIdSimple/?bizType=a") == "7"
    assert len(set(body("nextIdSimple?bizType=a&batchSize=100001").split(","))) == 100_000


@pytest.mark.parametrize("route", ["nextId", "nextSegmentId"])
def test_tinyids_failures_have_the_status_200(serve, store, tokens, route):
    server = serve(f"{store} [orders]", *tokens)
    for query in ["bizType=orders", "bizType=orders&token=", "bizType=orders&token=other-secret", "token=shop-secret"]:
        assert server.ask(f"{TINYID}{route}?{query}")[::2] == (200, '{"data":null,"code":5,"message":"token is error"}')
        assert server.ask(f"{TINYID}{route}Simple?{query}")[::2] == (200, "")
    unknown = "bizType=inv-%E8%AE%A2&token=shop-secret"
    in_json, simple = server.ask(f"{TINYID}{route}?{unknown}"), server.ask(f"{TINYID}{route}Simple?{unknown}")
    assert (in_json.status, in_json.json["data"], in_json.json["code"]) == (200, None, 6)
    assert simple[::2] == (200, "") and "--allow-new-names" in simple.headers["Idgen-Error"]
    assert server.ask(f"{TINYID}{route}?bizType=orders&token=shop-secret").json["code"] == 200


@pytest.mark.parametrize(("increment", "offset"), [(1, 1), (2, 1), (2, 2), (7, 3)])
def test_a_client_of_segments_shares_no_id_with_other_callers(serve, store, increment, offset):
    config = f"{store} [a] step=50 increment={increment} offset={offset}"
    server, ids = serve(config), []
    for _ in range(10):
        current, loading, last, delta, remainder = map(
            int, server.ask(f"{TINYID}nextSegmentIdSimple?bizType=a").body.split(",")
        )
        segment = [id_ for id_ in range(current + 1, last + 1) if id_ % delta == remainder]
        assert len(segment) == 50 and current < loading < last
        ids += [*segment, *map(int, server.ids("a", "count=3")), int(succeed(config, "next", "a"))]
    assert len(set(ids)) == len(ids) and {(id_ - offset) % increment for id_ in ids} == {0}
    fields = server.ask(f"{TINYID}nextSegmentId?bizType=a").json["data"]
    assert (fields["maxId"] - fields["currentId"], fields["delta"]) == (49 * increment + 1, increment)


@pytest.mark.parametrize(
    "keys", ["kind=time", "order=strict", "format={date:%y}{n:6} reset=year", f"increment={2**31}"]
)
def test_ids_that_a_client_cannot_count_through_come_in_no_segment(serve, store, keys):
    server = serve(f"{store} [a] {keys}")
    assert server.ask(f"{TINYID}nextSegmentIdSimple?bizType=a").body == ""
    assert len(server.ask(f"{TINYID}nextId?bizType=a&batchSize=2").json["data"]) == 2


@pytest.mark.parametrize("increment", [1, 3])
def test_the_last_ids_come_in_smaller_segments(serve, store, increment):
    server, ids = serve(f"{store} [a] step=100 max_id=1000 increment={increment}"), []
    while answer := server.ask(f"{TINYID}nextSegmentIdSimple?bizType=a").body:
        current, _, last, *_ = map(int, answer.split(","))
        ids += range(current + 1, last + 1, increment)
    assert ids == list(range(1, 1001, increment))
