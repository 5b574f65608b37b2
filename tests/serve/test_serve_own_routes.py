"""idgen's own routes, held against docs/openapi.yaml and docs/serve.md."""

import re
import shlex
import subprocess
from urllib.parse import quote

import jsonschema
import openapi_spec_validator
import pytest
import yaml
from support.common import ROOT
from support.every_kind import succeed
from support.idgen_command import listed
from support.snippets import snippets

DESCRIPTION = yaml.safe_load((ROOT / "docs/openapi.yaml").read_text())
KINDS = (ROOT / "tests/bindings/kinds.conf").read_text()
FORM = {"Content_Type": "application/x-www-form-urlencoded"}


def strictly(schema):
    """The file leaves room for later fields, but must have all of today's."""
    properties = {name: strictly(each) for name, each in schema.get("properties", {}).items()}
    return schema | ({"properties": properties, "additionalProperties": False} if properties else {})


def test_the_manuals_first_example_prints_what_it_says(serve):
    config = shlex.split(snippets("docs/serve.md", "sh")[0])[-1]
    server = serve(config)
    for step in snippets("docs/serve.md", "console")[0].replace("127.0.0.1:8080", server.address).split("$ ")[1:]:
        command, shown = step.splitlines()
        assert subprocess.check_output([*shlex.split(command), "-sS", "--noproxy", "*"], text=True) == shown


def test_the_server_gives_every_answer_that_the_openapi_file_has_and_no_other(serve, redis, tokens):
    openapi_spec_validator.validate(DESCRIPTION)
    succeed(f"store={redis.url} ledger=none kind=time", "next", "inv-sealed")
    sections = "[orders] max_id=40 [inv-a] format={date:%F}/{n} reset=day backdate=3660d [inv-t] kind=time [inv-late]"
    server, seen = serve(f"store={redis.url} ledger=none timeout=1s {sections}", *tokens), set()

    def check(status, name, request, token="shop-secret"):
        route, _, query = request.partition("?")
        path = DESCRIPTION["paths"][f"/v1/sequences/{{name}}/{route}"]
        for method in path.keys() - {"parameters"}:
            answer = server.ask(f"/v1/sequences/{name}/{request}", method.upper(), token=token)
            assert answer.status == status, answer.body
            response = path[method]["responses"][str(status)]
            content = (DESCRIPTION["components"]["responses"]["error"] if "$ref" in response else response)["content"]
            jsonschema.validate(answer.json, strictly(content[answer.headers["Content-Type"]]["schema"]))
        seen.update((route, each) for each in [str(status), *(re.findall(r"(\w+)=", query) if status == 200 else [])])

    for name, request in [("orders", "next?count=2"), ("orders", "next?shard=5/16"), ("inv-a", "next?date=2026-01-01")]:
        check(200, name, request)
    for name, request in [("orders", "text=7"), ("inv-a", "text=2026-01-01/1"), ("inv-t", f"id={2**62}")]:
        check(200, name, f"decode?{request}")
    for route in ("next", "decode"):
        check(400, "orders", f"{route}?text=seven")
        check(401, "orders", route, token=None)
        check(403, "other", route)
    check(404, "inv-typo", "next")
    check(409, "orders", "next?count=30")
    check(500, "inv-sealed", "next")
    redis.kill()
    check(503, "inv-late", "next")

    described = set()
    for template, path in DESCRIPTION["paths"].items():
        names = [each["name"] for each in path["parameters"] if "name" in each]
        described |= {(template.rpartition("/")[2], each) for each in [*path["get"]["responses"], *names]}
    assert seen == described


def test_every_kind_is_drawn_and_read_back(serve, store):
    server = serve(f"{store}\n{KINDS}", "--allow-new-names")
    for name in [*re.findall(r"^\[(\w+)\]", KINDS, re.MULTILINE), "plain", quote("inv-订单/ a+b?", safe="")]:
        ids = server.ids(name) + server.ids(name, "count=1500")
        assert len(set(ids)) == 1501
        parts = server.ask(f"/v1/sequences/{name}/decode?text={quote(ids[-1])}").json
        assert all(isinstance(parts[key], str) for key in parts.keys() & {"id", "n"}) and "kind" in parts
    assert ids[0].startswith("订单/ a+b?/")


def test_a_count_a_shard_and_a_date_may_come_in_a_form(serve):
    server = serve("memory:?now=2027-04-05 [a] [b] format={date:%F}/{n} reset=month backdate=9d")
    assert server.ids("a", "count=2", method="POST", body="shard=5%2F16", **FORM) == ["5", "21"]
    assert server.ids("b", method="POST", body="date=2027-03-30&count=2", **FORM) == ["2027-03-30/1", "2027-03-30/2"]


BAD_REQUESTS = [
    ("GET", "a/next?count=0", 400, "from 1 to 10000"),
    ("GET", "a/next?count=10001", 400, "from 1 to 10000"),
    ("GET", "a/next?count=", 400, "from 1 to 10000"),
    ("GET", "a/next?count=1&count=2", 400, "given twice"),
    ("GET", "a/next?shrad=5/16", 400, "unknown parameter"),
    ("GET", "a/next?token=x", 400, "unknown parameter"),
    ("GET", "a/next?shard=16/16", 400, "from 0 to 15"),
    ("GET", "a/next?shard=1/2&date=2027-01-01", 400, "both"),
    ("GET", "a/next?date=2020-01-01", 400, "no backdate"),
    ("GET", "%FF/next", 400, "UTF-8"),
    ("GET", "a%09settings/next", 400, "control character"),
    ("GET", f"{'x' * 129}/next", 400, "1 to 128 bytes"),
    ("GET", "a/decode", 400, "either text or id"),
    ("GET", f"a/decode?id={2**63}", 400, "63 bits"),
    ("POST", "a/advance?floor=9", 404, "no such route"),
    ("DELETE", "a/next", 405, "DELETE"),
    ("OPTIONS", "a/next", 405, "OPTIONS"),
]


def test_a_bad_request_gets_its_cause_and_moves_no_mark(serve, store):
    server = serve(store, "--allow-new-names")
    for method, path, status, cause in BAD_REQUESTS:
        answer = server.ask(f"/v1/sequences/{path}", method)
        assert answer.status == status and cause in answer.json["error"]["cause"] and answer.json["error"]["fix"], path
    for headers in (FORM, {"Content_Type": "application/json"}):
        as_json = server.ask("/v1/sequences/a/next", "POST", '{"count":5}', **headers)
        assert as_json.status == 400 and "not a form" in as_json.body
    assert listed(store) == {}


@pytest.mark.parametrize("method", ["HEAD", "OPTIONS", "TRACE"])
def test_asking_for_the_headers_draws_nothing_on_any_route(serve, store, method):
    server = serve(f"{store} [a] [t] kind=time", "--snowflake", "t")
    tinyid = [f"/tinyid/id/next{what}{form}?bizType=a" for what in ("Id", "SegmentId") for form in ("", "Simple")]
    own = ["/v1/sequences/a/next?count=5"] if method == "HEAD" else []
    for path in ["/api/segment/get/a", "/api/snowflake/get/a", *tinyid, *own]:
        assert server.ask(path, method).status == 200
    assert listed(store) == {}


def test_a_new_name_needs_its_own_section_or_the_flag(serve, store):
    config = f"{store} max_sequences=5 [own] [inv-*] format={{name}}/{{date:%Y}}/{{n}} reset=year [locked] create=false"
    for name in ("known", "inv-known"):
        succeed(config, "advance", name, 0)
    careful, trusting = serve(config), serve(config, "--allow-new-names")
    for name in ["inv-new", "locked", *(f"typo{number}" for number in range(20))]:
        answer = careful.ask(f"/v1/sequences/{name}/next")
        assert (answer.status, answer.json["error"]["status"]) == (404, "UNKNOWN_SEQUENCE")
    assert set(listed(config)) == {"known", "inv-known"}
    assert all(careful.ids(name) for name in ("own", "known", "inv-known"))
    assert trusting.ids("typo0") == ["1"] and trusting.ask("/v1/sequences/locked/next").status == 404
