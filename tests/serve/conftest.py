import pytest
from support.http_server import IdServer


@pytest.fixture
def store(tmp_path):
    return f"store=file:{tmp_path}/ids timeout=30s"


@pytest.fixture
def serve(cleanup):
    """serve(config, *flags) starts an `IdServer`."""
    return lambda config, *flags: cleanup(IdServer(config, *flags))


@pytest.fixture
def tokens(tmp_path):
    """The flags for a file in which `shop-secret` has `orders` and `inv-*`, and `other-secret` has `other`."""
    (tmp_path / "tokens").write_text("shop-secret orders inv-*\nother-secret other /metrics\n")
    return "--tokens", tmp_path / "tokens"
