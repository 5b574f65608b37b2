VALKEY := target/valkey/bin/valkey-server

.PHONY: test-proxies

$(VALKEY):
	micromamba create -qy -p $(abspath target/valkey) -c conda-forge valkey-server

# Redis behind twemproxy, and Valkey. `make test` leaves these files out, since their names do not start with test_.
test-proxies: deps lib $(VALKEY)
	@scripts/install-deps.sh proxies
	$(CARGO) test --locked --test conformance -- --ignored twemproxy
	$(PYTHON) -m pytest tests/stores/proxies/twemproxy.py tests/stores/proxies/valkey.py
