.PHONY: lint-go
lint: lint-go

lint-go: deps
	! gofmt -d tests/polyglot/*.go | grep .
	CGO_CFLAGS=-I$(abspath include) go vet tests/polyglot/*.go
