.PHONY: lint-go
lint: lint-go

# The library need not be installed: the header comes from the checkout, and pkg-config is not asked.
GO_VET := PKG_CONFIG=true CGO_CFLAGS=-I$(abspath include) go vet

lint-go: deps
	! gofmt -d examples/go tests/bindings 2>&1 | grep .
	cd examples/go && $(GO_VET) ./... && $(GO_VET) $(abspath tests/bindings/go/scenarios.go)
	$(GO_VET) tests/bindings/polyglot/*.go
