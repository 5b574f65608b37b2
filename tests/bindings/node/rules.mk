.PHONY: lint-node
lint: lint-node

lint-node: deps
	printf '%s\n' examples/node/*.mjs examples/node/idgen/*.mjs tests/bindings/node/*.mjs | xargs -n 1 node --check
