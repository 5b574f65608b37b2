.PHONY: lint-go
lint: lint-go

lint-go: deps
	! gofmt -d tests/bindings/polyglot/*.go | grep .
	CGO_CFLAGS=-I$(abspath include) go vet tests/bindings/polyglot/*.go
