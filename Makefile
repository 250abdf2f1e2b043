PREFIX ?= $(HOME)/.local
CARGO ?= cargo
CARGO_TARGET_DIR ?= $(CURDIR)/target
COMPRESS ?= gzip -9
DIST ?= dist

PROGRAMS := $(notdir $(wildcard bins/*))
# `make TARGET RELEASE=DIR` takes the programs from that folder, and builds none.
RELEASE := $(CARGO_TARGET_DIR)/release
BUILT := $(if $(filter file,$(origin RELEASE)),all)
ROOT = $(DESTDIR)$(PREFIX)
LIBEXEC = $(ROOT)/libexec/daybook

VERSION := $(shell sed -n 's/^version = "\(.*\)"$$/\1/p' Cargo.toml)
NAME := daybook-$(VERSION)-$(shell uname -sm | tr 'A-Z ' 'a-z-')
SHA256 = $(if $(shell command -v sha256sum),sha256sum,shasum -a 256)

# What goes outside libexec, each as SOURCE:FOLDER.
FILES := scripts/daybook:bin scripts/skill/SKILL.md:share/daybook/skill \
  $(foreach page,$(wildcard man/*.[157]),$(page):share/man/man$(subst .,,$(suffix $(page)))) \
  $(addsuffix :share/daybook,$(wildcard man/*.json)) \
  $(addsuffix :share/bash-completion/completions,$(wildcard scripts/completions/*.bash)) \
  $(addsuffix :share/zsh/site-functions,$(wildcard scripts/completions/_*)) \
  $(addsuffix :share/fish/vendor_completions.d,$(wildcard scripts/completions/*.fish))

.PHONY: all demo bench test test-agents install install-files dist clean

all:
	$(CARGO) build --release --locked --workspace

demo: all
	@DAYBOOK_EXEC_PATH="$(RELEASE)" scripts/demo

bench: all
	@DAYBOOK_EXEC_PATH="$(RELEASE)" scripts/bench/run "$(HISTORY)"

test:
	$(CARGO) build --locked --workspace
	DAYBOOK_TEST_PROGRAMS="$(CARGO_TARGET_DIR)/debug" $(CARGO) test --locked --workspace

# The real Claude Code and Codex from npm, offline, against a scripted model.
test-agents: $(BUILT)
	tests/agents/run "$(RELEASE)"

install: $(BUILT)
	@$(MAKE) --no-print-directory install-files

# `files` is for `daybook uninstall`, and `origin` for `daybook update`.
install-files:
	@for program in $(PROGRAMS); do \
	  [ -x "$(RELEASE)/$$program" ] || { echo "$(RELEASE)/$$program is not built; run make" >&2; exit 1; }; \
	done
	rm -rf "$(LIBEXEC)"
	mkdir -p "$(LIBEXEC)"
	for program in $(PROGRAMS); do install -m 755 "$(RELEASE)/$$program" "$(LIBEXEC)" || exit; done
	cp -RP scripts/workflows "$(LIBEXEC)"
	rm "$(LIBEXEC)/workflows/.shellcheckrc"
	install -m 644 scripts/install.sh "$(LIBEXEC)"
	@for pair in $(FILES); do \
	  source=$${pair%:*} folder=$${pair#*:}; \
	  file=$$folder/$$(basename "$$source" .bash); \
	  mkdir -p "$(ROOT)/$$folder" && install -m 644 "$$source" "$(ROOT)/$$file" && echo "$$file" || exit; \
	done >"$(LIBEXEC)/files"
	chmod 755 "$(ROOT)/bin/daybook"
	@[ -n "$(DESTDIR)" ] || printf 'checkout\n%s\n' "$(CURDIR)" >"$(LIBEXEC)/origin"

# The folder can be served as it is, as DAYBOOK_BASE_URL.
dist: $(BUILT)
	rm -rf "$(DIST)/$(NAME)"
	@$(MAKE) -s install-files DESTDIR="$(DIST)/$(NAME)" PREFIX=
	cd "$(DIST)" && COPYFILE_DISABLE=1 tar -cf $(NAME).tar $(NAME) && rm -r $(NAME)
	cd "$(DIST)" && $(COMPRESS) -f $(NAME).tar && $(SHA256) $(NAME).tar.gz >$(NAME).tar.gz.sha256
	cp scripts/install.sh "$(DIST)"
	echo $(VERSION) >"$(DIST)/latest"

clean:
	$(CARGO) clean
