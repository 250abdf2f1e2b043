PREFIX ?= $(HOME)/.local
CARGO ?= cargo
CARGO_TARGET_DIR ?= $(CURDIR)/target

PROGRAMS := $(notdir $(wildcard bins/*))
RELEASE := $(CARGO_TARGET_DIR)/release
ROOT = $(DESTDIR)$(PREFIX)
LIBEXEC = $(ROOT)/libexec/daybook

.PHONY: all demo test install clean

all:
	$(CARGO) build --release --locked --workspace

demo: all
	@DAYBOOK_EXEC_PATH="$(RELEASE)" scripts/demo

test:
	$(CARGO) build --locked --workspace
	DAYBOOK_TEST_PROGRAMS="$(CARGO_TARGET_DIR)/debug" $(CARGO) test --locked --workspace

install: all install-files

# Copies what is built. RELEASE may name another folder of programs.
.PHONY: install-files
install-files:
	rm -rf "$(LIBEXEC)"
	mkdir -p "$(ROOT)/bin" "$(LIBEXEC)"
	for program in $(PROGRAMS); do install -m 755 "$(RELEASE)/$$program" "$(LIBEXEC)" || exit; done
	cp -RP scripts/workflows "$(LIBEXEC)"
	rm "$(LIBEXEC)/workflows/.shellcheckrc"
	install -m 755 scripts/daybook "$(ROOT)/bin"
	for page in man/*.[157]; do \
	  folder="$(ROOT)/share/man/man$${page##*.}"; \
	  mkdir -p "$$folder" && install -m 644 "$$page" "$$folder" || exit; \
	done

clean:
	$(CARGO) clean
