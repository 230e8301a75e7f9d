# The usual jobs. CONTRIBUTING.md says when to run which.

LINT_VERSION := v2.15.0
LINT := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/bunnysim-ci/$(LINT_VERSION)/golangci-lint
# Tests of heavy clients are modules of their own.
TEST_MODULES := $(patsubst %/go.mod,%,$(wildcard test/*/go.mod))

.PHONY: build quick test lint fmt ci bench soak

build: ## The bunnysim command, in this folder
	go build ./cmd/bunnysim

quick: ## The tests that need no Docker
	go test -short ./...

test: ## All tests
	go test -p=2 -timeout=60m ./...
	set -e; for module in $(TEST_MODULES); do go -C $$module test -timeout=20m ./...; done

lint: $(LINT) ## go vet and golangci-lint
	set -e; for module in . $(TEST_MODULES); do (cd $$module && go vet ./... && $(LINT) run); done

fmt: $(LINT) ## Format the code and its imports
	$(LINT) fmt

ci: ## All that CI runs. It installs Debian packages, so it needs root
	.ci/run

bench: ## The figures of docs/reference/performance.md
	go run ./test/bench

soak: ## Kills, a full disk and dropped replies, until KILLS kills
	SOAK_KILLS=$(or $(KILLS),500) SOAK_SEED=$(or $(SEED),1) go test ./test/recovery -run Soak -v -count=1 -timeout=0

$(LINT):
	GOBIN=$(dir $(LINT)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)
