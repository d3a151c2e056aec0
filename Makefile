PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
BUILD   := CGO_ENABLED=1 go build -ldflags '-s -w -X main.version=$(VERSION)'
ARCHIVE  = overheard-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)

# Tools are built into .tools, by version, and stay out of go.mod.
GOLANGCI    := .tools/v2.16.0/golangci-lint
ACTIONLINT  := .tools/v1.7.12/actionlint
BETTERLEAKS := .tools/v1.10.1/betterleaks
GITLEAKS    := .tools/v8.30.1/gitleaks
TRUFFLEHOG  := .tools/v3.97.0/trufflehog
install-tool = GOBIN="$(CURDIR)/$(@D)" go install $(1)@$(notdir $(@D))

# The real clients, for make conformance. Each is a link to the native program in its npm package.
CLAUDE := .tools/2.1.328/claude
CODEX  := .tools/0.169.0/codex
install-client = npm install --prefix $(@D) --ignore-scripts --no-audit --no-fund --loglevel error $(1)@$(notdir $(@D)) \
	&& cd $(@D) && ln -sf node_modules/$(1)-linux-*/$(2) $(@F)

.PHONY: build test lint conformance bench accuracy demo install dist clean

build:
	$(BUILD) -o bin/ ./cmd/...

test:
	CGO_ENABLED=1 go test ./...

lint: $(GOLANGCI) $(ACTIONLINT)
	go vet -tags conformance ./...
	$(GOLANGCI) run ./...
	$(ACTIONLINT) .github/workflows/*.yml

# ONLY=PATTERN runs the scenarios that match.
conformance: build $(CLAUDE) $(CODEX)
	go test -tags conformance -count=1 -v -run "$(ONLY)" ./conformance \
		-overheard "$(CURDIR)/bin/overheard" -claude "$(CURDIR)/$(CLAUDE)" -codex "$(CURDIR)/$(CODEX)"

# CORPUS=DIR measures on those transcripts instead of generated ones. ONLY=PART,PART runs some parts. FLAGS takes -scale N and -rounds N.
bench: build $(BETTERLEAKS) $(GITLEAKS)
	go run ./bench -overheard bin/overheard -betterleaks $(BETTERLEAKS) -gitleaks $(GITLEAKS) -corpus "$(CORPUS)" -only "$(ONLY)" $(FLAGS)

# CORPUS=DIR counts the alarms on that folder instead. FLAGS takes -seed N and -misses.
accuracy: build $(BETTERLEAKS) $(GITLEAKS) $(TRUFFLEHOG)
	go run ./bench/accuracy -overheard bin/overheard -betterleaks $(BETTERLEAKS) -gitleaks $(GITLEAKS) \
		-trufflehog $(TRUFFLEHOG) -corpus "$(CORPUS)" $(FLAGS)

demo: build
	@bin/overheard demo

install: build
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	install -m 755 bin/* "$(DESTDIR)$(PREFIX)/bin"

# SQLite needs cgo, so an archive is built on the platform that it is for.
dist:
	rm -rf dist/$(ARCHIVE)
	$(BUILD) -trimpath -o dist/$(ARCHIVE)/ ./cmd/...
	cp -R README.md CHANGELOG.md LICENSE docs dist/$(ARCHIVE)
	tar -C dist -czf dist/$(ARCHIVE).tar.gz $(ARCHIVE)
	rm -rf dist/$(ARCHIVE)

clean:
	rm -rf bin dist

$(GOLANGCI):
	$(call install-tool,github.com/golangci/golangci-lint/v2/cmd/golangci-lint)

$(ACTIONLINT):
	$(call install-tool,github.com/rhysd/actionlint/cmd/actionlint)

$(BETTERLEAKS):
	$(call install-tool,github.com/betterleaks/betterleaks)

$(GITLEAKS):
	$(call install-tool,github.com/zricethezav/gitleaks/v8)

$(CLAUDE):
	$(call install-client,@anthropic-ai/claude-code,claude)

$(CODEX):
	$(call install-client,@openai/codex,vendor/*/bin/codex)

# go install refuses a module with replace directives, so build it where it was downloaded.
$(TRUFFLEHOG): MODULE = github.com/trufflesecurity/trufflehog/v3@$(notdir $(@D))
$(TRUFFLEHOG):
	go -C / mod download $(MODULE)
	go -C "$$(go env GOMODCACHE)/$(MODULE)" build -buildvcs=false -o "$(CURDIR)/$@" .
