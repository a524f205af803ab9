.PHONY: build test lint release release-all notices vulncheck

build:
	go build -trimpath -o logkiln ./cmd/logkiln

# Tests that need a server or a browser skip without one, and say so; .ci/run provides them all.
test:
	go test -timeout 60m ./...
	@for server in MYSQL MARIADB POSTGRES HDFS S3 SPARK; do \
		env | grep -q "^LOGKILN_TEST_$$server" || echo "Skipped the tests that need $$server; .ci/run starts it."; \
	done

lint:
	go vet ./...
	CGO_ENABLED=0 go vet ./cmd/... ./internal/...
	golangci-lint run ./...

# An archive for this machine, in dist/.
release:
	release/build

# That, and a static archive for each platform.
release-all:
	release/build $(foreach system,linux darwin windows,$(system)/amd64 $(system)/arm64)

# Run after a module is added or dropped.
notices:
	notices=$$(go run ./release/notices) && printf '%s\n' "$$notices" >internal/about/notices/libraries.txt

vulncheck:
	go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./cmd/...
