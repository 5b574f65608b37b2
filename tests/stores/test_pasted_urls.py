"""Config as people paste it from other clients and from env files, against real servers."""

import os
import subprocess
import sys

import pytest
from support.common import RELEASE
from support.deployments import AWKWARD_PASSWORD, MariaDBOverTls, RedisOverTls, RedisWithAcl, Sentinel
from support.load import failure_of

JDBC_NOISE = "serverTimezone=UTC&characterEncoding=utf8&allowPublicKeyRetrieval=true"


@pytest.fixture(scope="module")
def secure():
    """Takes only TLS. Its certificate names localhost, and not the address in its URL."""
    with MariaDBOverTls(hosts="DNS:localhost") as server:
        yield server


@pytest.fixture(scope="module")
def guarded_redis():
    with RedisWithAcl() as server:
        yield server


def test_every_spelling_of_a_mysql_url_reaches_one_sequence(shell, shared_mariadb, database):
    place = database.partition("@")[2]
    shared_mariadb.sql("CREATE USER 'me@azure' IDENTIFIED BY 'p@ss/w?rd'; GRANT ALL ON `ids%`.* TO 'me@azure'")
    urls = [
        f"jdbc:mysql://{place}?user=app&password=secret&useSSL=false&{JDBC_NOISE}",
        f"jdbc:mariadb://{place}?user=me@azure&amp;password=p@ss/w?rd",
        f"mariadb://app:secret@{place}",
        f"mysql+pymysql://app:secret@{place}?charset=utf8mb4",
        f"mysql+mysqldb://app:secret@/{place.partition('/')[2]}?unix_socket={shared_mariadb.socket}",
        f"mysql2://app:secret@{place}?encoding=utf8mb4&pool=5&reconnect=true",
    ]
    drawn = [shell(url).next("a") for url in urls]
    assert drawn == sorted(set(drawn))
    assert int(shared_mariadb.sql("SELECT value FROM idgen_sequence", database)[0][0]) >= drawn[-1]


@pytest.mark.parametrize(
    ("scheme", "host", "parameters", "refusal"),
    [
        ("jdbc:mysql", "127.0.0.1", "useSSL=true&verifyServerCertificate=false", None),
        ("jdbc:mysql", "127.0.0.1", "useSSL=false", "denied|insecure"),
        ("jdbc:mysql", "localhost", "useSSL=true&verifyServerCertificate=true", "certificate"),
        ("jdbc:mysql", "127.0.0.1", "sslMode=VERIFY_CA&ssl-ca={ca}", None),
        ("jdbc:mariadb", "localhost", "useSsl=true", "certificate"),
        ("jdbc:mariadb", "127.0.0.1", "useSsl=true&trustServerCertificate=true", None),
        ("jdbc:mariadb", "localhost", "sslMode=verify-full&serverSslCert={ca}", None),
        ("jdbc:mariadb", "127.0.0.1", "sslMode=verify-full&serverSslCert={ca}", "certificate"),
        ("mysql+pymysql", "127.0.0.1", "ssl_ca={ca}", "certificate"),
        ("mysql+pymysql", "127.0.0.1", "ssl_ca={ca}&ssl_check_hostname=false", None),
        ("mysql+mysqlconnector", "127.0.0.1", "ssl_ca={ca}&ssl_verify_identity=true", "certificate"),
    ],
)
def test_mysql_tls_parameters_are_honoured(shell, secure, scheme, host, parameters, refusal):
    url = f"{scheme}://app:secret@{host}:{secure.port}/ids?{parameters.format(ca=secure.authority.cert)}"
    if refusal:
        message = failure_of("CONFIG", shell, url)
        assert any(word in message for word in refusal.split("|")), message
    else:
        assert shell(url).next("a") > 0


@pytest.mark.parametrize("parameter", ["useSSL=true", "requireSSL=true", "sslMode=REQUIRED", "ssl=1"])
def test_asking_for_tls_never_falls_back_to_plain_text(shell, database, shared_mariadb, parameter):
    if shared_mariadb.oracle:
        assert shell(f"jdbc:{database}?{parameter}").next("a") == 1  # Oracle's server makes its own certificate.
    else:
        assert "TLS" in failure_of("CONFIG", shell, f"jdbc:{database}?{parameter}")


def test_a_valkey_url_with_its_login_and_database_as_parameters(shell, guarded_redis):
    parameters = f"db=5&password={guarded_redis.password}&socket_timeout=5&decode_responses=True"
    assert shell(f"valkey://{guarded_redis.address}?{parameters} ledger=none").next("pasted") == 1
    assert guarded_redis.command("EXISTS", "idgen:pasted", db=5) == 1


def test_redis_tls_parameters_are_honoured(shell, cleanup):
    server = cleanup(RedisOverTls())
    trust = f"ssl_cert_reqs=required&ssl_ca_certs={server.authority.cert}"
    for name, url in enumerate([f"valkeys://{server.address}?{trust}", f"redis://{server.address}?{trust}&ssl=true"]):
        assert shell(f"{url} ledger=none").next(str(name)) == 1


@pytest.fixture(params=["env", "file"])
def point_to(request, tmp_path):
    """point_to(password, parameter) gives a URL parameter that points to the password, and the variables it needs."""

    def point_to(password, parameter="password"):
        if request.param == "env":
            return f"{parameter}_env={parameter.upper()}", {parameter.upper(): password}
        (tmp_path / parameter).write_text(password + "\n")
        return f"{parameter}_file={tmp_path / parameter}", {}

    return point_to


def test_a_password_kept_apart_opens_every_store(shell, point_to, shared_mariadb, database, guarded_redis, znode):
    user = database.rpartition("/")[2]
    shared_mariadb.sql(f"CREATE USER {user} IDENTIFIED BY '{AWKWARD_PASSWORD}'; GRANT ALL ON {user}.* TO {user}")
    parameter, env = point_to(AWKWARD_PASSWORD)
    for config in [
        f"{database.replace('app:secret', user)}?{parameter}",
        f"redis://app@{guarded_redis.address}?{parameter} ledger=none",
        f"{znode.replace('zk://', 'zookeeper://app@')}?{parameter}",
    ]:
        host = shell(config, env)
        assert host.next(user) == 1
        assert "p@ss" not in f"{host.stats()} {host.events()}"
    assert shell(znode.replace("zk://", "zk://app:${P}@"), {"P": AWKWARD_PASSWORD}).next(user) > 1


def test_an_empty_password_is_none(shell, point_to, redis, shared_mariadb, database, znode):
    user = database.rpartition("/")[2]
    shared_mariadb.sql(f"CREATE USER {user}; GRANT ALL ON {user}.* TO {user}")
    redis.command("ACL", "SETUSER", user, "on", "nopass", "~*", "+@all")
    parameter, env = point_to("")
    for config in [
        f"redis://{{login}}@{redis.address}{{query}} ledger=none",
        f"redis://{user}{{login}}@{redis.address}/1{{query}} ledger=none",
        database.replace("app:secret", user + "{login}") + "{query}",
        znode.replace("zk://", "zk://{login}@") + "{query}",
    ]:
        assert shell(config.format(login=":${P}", query=""), {"P": ""}).next("a") == 1
        assert shell(config.format(login="", query=f"?{parameter}"), env).next("a") > 1


def test_a_password_that_is_needless_or_wrongly_empty_is_explained(shell, point_to, redis, guarded_redis, znode):
    assert "the server has none" in failure_of("CONFIG", shell, f"redis://:pw@{redis.address} ledger=none")
    assert "NOAUTH" in failure_of("CONFIG", shell, f"redis://:@{guarded_redis.address} ledger=none")
    parameter, env = point_to("")
    assert "is empty" in failure_of("CONFIG", shell, f"{znode.replace('zk://', 'zk://app@')}?{parameter}", env)


def test_the_sentinels_password_may_be_empty(shell, cleanup):
    url = cleanup(Sentinel()).url.replace("//", "//:${P}@")
    for name, query in enumerate(["sentinel_password=${P}", "sentinel_password=&sentinel_password_env=P"]):
        assert shell(f"{url}?{query} ledger=none", {"P": ""}).next(str(name)) == 1


def test_the_sentinels_password_may_be_kept_apart_too(shell, cleanup, tmp_path):
    url = cleanup(Sentinel(secured=True)).url.replace(":data-secret@", "")
    (tmp_path / "secret").write_text("ask-secret\r\n")
    for name, source in enumerate(["sentinel_password_env=ASK", f"sentinel_password_file={tmp_path}/secret"]):
        config = url.replace("sentinel_password=ask-secret", f"password_env=DATA&{source}") + " ledger=none"
        assert shell(config, {"DATA": "data-secret", "ASK": "ask-secret"}).next(str(name)) == 1


def test_a_password_file_that_is_no_small_text_file_is_refused(shell, database, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    with open(tmp_path / "huge", "wb") as huge:
        huge.truncate(3 << 30)
    (tmp_path / "utf16").write_text("secret", encoding="utf-16")
    causes = {"fifo": "not a regular file", "/dev/zero": "not a regular file", ".": "not a regular file"}
    causes |= {"huge": "64 KiB", "utf16": "not UTF-8", "absent": "No such file"}
    for name, cause in causes.items():
        url = f"{database.replace(':secret', '')}?password_file={tmp_path / name}"
        assert cause in failure_of("CONFIG", shell, url)


@pytest.mark.parametrize(
    ("password", "cause"), [("secret\r", "line break"), ("secret\n\n", "line break"), ('"secret"', "quotes")]
)
def test_a_refused_login_names_what_an_env_file_left_on_the_password(shell, database, point_to, password, cause):
    parameter, env = point_to(password + "\r" * ("line" in cause))
    for url in (f"{database.replace(':secret', '')}?{parameter}", database.replace("secret", "${P}")):
        message = failure_of("CONFIG", shell, url, env | {"P": password})
        assert cause in message and "secret" not in message


@pytest.mark.parametrize(
    "variables",
    [
        {"IDGEN_CONFIG": '"store={url} max_id=7"'},
        {"IDGEN_CONFIG": "'{url} max_id=7'\r"},
        {"IDGEN_CONFIG": "store={url}\n  max_id=7\n"},
        {"IDGEN_CONFIG": "${{URL}} max_id=${{MAX}}", "URL": '"{url}"\r', "MAX": "7\n"},
        {
            "IDGEN_CONFIG": "jdbc:mysql://${{PLACE}}?user=app&password=secret&program_name= max_id=7",
            "PLACE": "{place}\r",
        },
    ],
)
def test_what_env_files_add_changes_nothing(shell, database, variables):
    parts = {"url": database, "place": database.partition("@")[2]}
    host = shell(None, {name: value.format(**parts) for name, value in variables.items()})
    assert host.draw("a", 7) == [1, 2, 3, 4, 5, 6, 7]
    failure_of("EXHAUSTED", host.next, "a")


def test_a_variable_for_the_host_is_not_taken_for_a_password_when_an_at_sign_follows(shell, shared_mariadb, database):
    shared_mariadb.sql("CREATE USER 'me@env' IDENTIFIED BY 'secret'; GRANT ALL ON `ids%`.* TO 'me@env'")
    host = shell("jdbc:mysql://${PLACE}?user=me@env&password=secret", {"PLACE": database.partition("@")[2]})
    assert host.next("a") == 1


def test_a_variable_of_120_mb_is_refused_for_the_price_of_one_copy():
    # No process can be started with so large a variable, so the host sets it itself.
    code = """if True:
        import ctypes, resource, sys
        size, libc, library = 120_000_000, ctypes.CDLL(None), ctypes.CDLL(sys.argv[1])
        entry = ctypes.create_string_buffer(b"BIG=", size + 5)
        ctypes.memset(ctypes.byref(entry, 4), ord("/"), size)
        libc.putenv(entry)
        peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        before = peak()
        library.idgen_init(b"mysql://app:${BIG}@127.0.0.1:1/ids", ctypes.byref(ctypes.c_void_p()))
        library.idgen_last_error.restype = ctypes.c_char_p
        print((peak() - before) / size, library.idgen_last_error().decode())
    """
    output = subprocess.check_output([sys.executable, "-c", code, RELEASE / "libidgen.so"], text=True, timeout=60)
    copies, message = output.split(maxsplit=1)
    assert float(copies) < 1.2 and "BIG has 120000000 bytes, and the limit is 64 KiB" in message


def test_variables_have_a_limit(shell):
    assert "64 KiB" in failure_of("CONFIG", shell, "file:${BIG}", {"BIG": "x" * 100_000})
    assert "64 KiB" in failure_of("CONFIG", shell, "file:" + "${BIG}" * 10_000, {"BIG": "x" * 60_000})
