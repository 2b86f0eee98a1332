# Builds build/mergebot. docs/development.md describes the other targets.

VERSION := 0.1.0
PREFIX ?= /usr/local
UNITDIR ?= $(PREFIX)/lib/systemd/system
ZSHDIR ?= $(PREFIX)/share/zsh/site-functions
BUILD ?= build
PYTHON ?= /usr/bin/python3
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g -fstack-protector-strong -D_FORTIFY_SOURCE=2
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)

LIBRARIES := libgit2 libcurl jansson libpcre2-8 gio-2.0 gio-unix-2.0 yaml-0.1 libmicrohttpd sqlite3 libcrypto expat \
	libzstd libpq
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wvla
# A jump past a g_autoptr declaration runs its cleanup on garbage. clang refuses that; gcc needs to be asked.
GCC_WARNINGS = $(if $(findstring clang,$(shell $(CC) --version)),,-Wjump-misses-init)
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# Asked once, and only by a recipe that needs it: `make demo` runs before the libraries are installed.
once = $(eval $1 := $2)$($1)
SOURCE_FLAGS = $(call once,SOURCE_FLAGS,-std=c11 -D_GNU_SOURCE -DMB_VERSION='"$(VERSION)"' -I. $(WARNINGS) \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LIBRARIES))))
COMPILE = $(call once,COMPILE,$(CC) $(SOURCE_FLAGS) $(GCC_WARNINGS) $(if $(WERROR),-Werror) $(CPPFLAGS) $(CFLAGS))
LIBS = $(call once,LIBS,-Xlinker --as-needed $(shell $(PKG_CONFIG) --libs $(LIBRARIES)))

find = $(sort $(shell find $1 -name '$2'))
MAIN := bot/cli/main.c
SOURCES := $(filter-out $(MAIN),$(call find,$(wildcard bot rules webhooks),*.c))
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
BENCH_TOOLS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))
FUZZ_TARGETS ?= $(sort $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c)))
FUZZERS := $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%)
C_FILES := $(call find,$(wildcard bot rules webhooks tests),*.[ch])
OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(filter %.c,$(C_FILES)))
OPENAPI := build/github-openapi.json
WEBHOOK_EXAMPLES := build/webhook-examples.json

.PHONY: all demo test check unit lint tidy format bench soak tsan coverage fuzz fuzzers install uninstall deb clean
.SECONDARY: $(OBJECTS)
.DELETE_ON_ERROR:

all: $(BUILD)/mergebot

$(BUILD)/%.o: %.c Makefile
	@$(PKG_CONFIG) --exists $(LIBRARIES) || { deploy/packages.sh list build; exit 1; }
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/libmergebot.a: $(SOURCES:%.c=$(BUILD)/%.o)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/mergebot: $(MAIN:%.c=$(BUILD)/%.o) $(BUILD)/libmergebot.a
	@echo "  LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(UNIT_TESTS) $(BENCH_TOOLS): %: %.o $(BUILD)/libmergebot.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS) -lcmocka

# With ThreadSanitizer, our calls of GLib go through the wrappers in tests/tsan/glib.c.
ifneq ($(findstring -fsanitize=thread,$(CFLAGS)),)
$(BUILD)/mergebot $(UNIT_TESTS): $(BUILD)/tests/tsan/glib.o
override LDFLAGS += $$(nm $(BUILD)/tests/tsan/glib.o | sed -n 's/.* __wrap_/-Xlinker --wrap=/p')
endif

demo:
	@deploy/packages.sh install build
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@docs/demo.sh $(BUILD)/mergebot

# Every test runs under the sanitizers. To run them all twice would take CI past its time, so the optimised build
# repeats the unit tests and these. `make check` runs them all on it.
CORE_TESTS := $(patsubst %,tests/e2e/test_%.py,command_line forward merge resolve door serve)
test:
	@deploy/packages.sh install build test
	@$(MAKE) --no-print-directory $(OPENAPI) $(WEBHOOK_EXAMPLES)
	@$(MAKE) --no-print-directory -j$(JOBS) check PYTEST_ARGS='$(CORE_TESTS)'
	@$(MAKE) --no-print-directory -j$(JOBS) check BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)'

# Without G_SLICE, GLib pools its small structs and hides their leaks from ASan.
unit check: export G_SLICE := always-malloc
unit: $(UNIT_TESTS)
	@for test in $^; do $$test || exit 1; done

# One worker more than there are cores: many tests wait, above all those of Gitea.
check: export GITHUB_WEBHOOK_EXAMPLES := $(abspath $(WEBHOOK_EXAMPLES))
check: $(BUILD)/mergebot $(BUILD)/tests/bench/ask_registry unit
	MERGEBOT=$(abspath $<) GITHUB_OPENAPI=$(abspath $(OPENAPI)) $(PYTHON) -m pytest -q -rfEs -n $$(($(JOBS) + 1)) \
		$(PYTEST_ARGS)

$(OPENAPI): $(wildcard tests/standin/rest_*.py) tests/standin/routes.py tests/standin/contract.py
	@mkdir -p $(@D)
	PYTHONPATH=tests $(PYTHON) -m standin.contract $@

$(WEBHOOK_EXAMPLES):
	@mkdir -p $(@D)
	PYTHONPATH=tests $(PYTHON) -m support.npm @octokit/webhooks-examples@7.6.1 api.github.com/index.json $@

lint: tidy
	clang-format --dry-run --Werror $(C_FILES)
	tests/layers.sh
	shellcheck .ci/run tests/standin/hooks/update $(call find,deploy docs tests,*.sh) deploy/completion/*.bash \
		deploy/debian/post* deploy/debian/prerm
	$(PYTHON) -m flake8 deploy tests
	$(PYTHON) -m mypy $(filter-out tests/e2e/%,$(call find,deploy tests,*.py))

# A fifteenth of the paths that the analyzer follows by default, which keeps CI within its time.
# `make tidy ANALYZER_BUDGET=` follows them all.
ANALYZER_BUDGET ?= -Xclang -analyzer-config -Xclang max-nodes=15000
FILES ?= $(filter %.c,$(C_FILES))
tidy:
	@echo $(FILES) | xargs -n 1 -P $(JOBS) sh -c 'clang-tidy --quiet "$$1" -- $$0' \
		"$(subst ",\",$(subst ',,$(SOURCE_FLAGS))) -Werror -fno-caret-diagnostics $(ANALYZER_BUDGET)"

format:
	clang-format -i $(C_FILES)

# A missed target fails the run, but hides no other figure. BENCHES='merge door' picks some.
BENCHES ?= $(patsubst tests/bench/bench_%.py,%,$(sort $(wildcard tests/bench/bench_*.py)))
bench: export PYTHONPATH := tests
bench: $(BUILD)/mergebot $(BENCH_TOOLS)
	@deploy/packages.sh install bench
	@$(PYTHON) tests/bench/side_by_side.py
	@missed=0; for name in $(BENCHES); do $(PYTHON) tests/bench/bench_$$name.py $(BUILD) || missed=1; done; exit $$missed

SOAK_EVENTS ?= 100000
soak: $(BUILD)/mergebot
	PYTHONPATH=tests $(PYTHON) tests/bench/soak.py $(BUILD) $(SOAK_EVENTS)

tsan:
	@deploy/packages.sh install build test
	@$(MAKE) --no-print-directory -j$(JOBS) BUILD=$(BUILD)/tsan CFLAGS='-O1 -g -fsanitize=thread' all \
		$(BUILD)/tsan/tests/unit/test_queue $(BUILD)/tsan/tests/unit/test_store
	@PYTHON=$(PYTHON) tests/tsan/run.sh $(BUILD)/tsan $(PYTEST_ARGS)

GCOVR := gcovr --root . --object-directory $(BUILD)/coverage -j $(JOBS) --print-summary
coverage:
	@deploy/packages.sh install build test coverage
	@$(MAKE) --no-print-directory $(OPENAPI) $(WEBHOOK_EXAMPLES)
	@mkdir -p $(BUILD)/coverage && find $(BUILD)/coverage -name '*.gcda' -delete
	@$(MAKE) --no-print-directory -j$(JOBS) check BUILD=$(BUILD)/coverage CFLAGS='-O0 --coverage -fprofile-update=atomic'
	$(GCOVR) --filter rules/ --fail-under-line 90 --output $(BUILD)/coverage/rules.txt $(BUILD)/coverage/rules
	$(GCOVR) --exclude tests/ --fail-under-line 80 --output $(BUILD)/coverage/all.txt $(BUILD)/coverage

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 300
fuzz:
	@deploy/packages.sh install build fuzz
	@$(MAKE) --no-print-directory -j$(JOBS) fuzzers BUILD=$(BUILD)/fuzz CC='$(FUZZ_CC)' \
		CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link'
	@tests/fuzz/run.sh $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

fuzzers: $(FUZZERS)

$(BUILD)/libparsers.a: $(patsubst %.c,$(BUILD)/%.o,$(filter-out bot/%,$(SOURCES)))
	@rm -f $@
	@$(AR) qcs $@ $^

$(FUZZERS): %: %.o $(BUILD)/libparsers.a
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBS)

SHARE := $(DESTDIR)$(PREFIX)/share
UNITS := mergebot.service mergebot-sweep@.service mergebot-sweep@.timer

# A staged install (DESTDIR) leaves the machine's packages alone.
install:
	@test -n "$(DESTDIR)" || $(PKG_CONFIG) --exists $(LIBRARIES) 2>/dev/null || deploy/packages.sh install build
	@$(MAKE) --no-print-directory -s -j$(JOBS) all
	install -D -m 755 $(BUILD)/mergebot "$(DESTDIR)$(PREFIX)/bin/mergebot"
	@install -D -m 644 deploy/completion/mergebot.bash "$(SHARE)/bash-completion/completions/mergebot"
	@install -D -m 644 deploy/completion/mergebot.zsh "$(DESTDIR)$(ZSHDIR)/_mergebot"
	@install -D -m 644 deploy/systemd/server.yml "$(SHARE)/mergebot/server.yml"
	@for file in README.md $$(find docs -type f ! -name '*.sh'); do \
		install -D -m 644 $$file "$(SHARE)/doc/mergebot/$$file" || exit 1; done
	@install -D -m 644 /dev/null "$(SHARE)/man/man1/mergebot.1"
	@deploy/man/generate.sh $(BUILD)/mergebot "$(PREFIX)" >"$(SHARE)/man/man1/mergebot.1"
	@for unit in $(UNITS); do install -D -m 644 /dev/null "$(DESTDIR)$(UNITDIR)/$$unit" && \
		sed 's|=/usr/bin/|=$(PREFIX)/bin/|' deploy/systemd/$$unit >"$(DESTDIR)$(UNITDIR)/$$unit" || exit 1; done

uninstall:
	rm -rf "$(SHARE)/doc/mergebot" "$(SHARE)/mergebot"
	rm -f "$(DESTDIR)$(PREFIX)/bin/mergebot" "$(SHARE)/man/man1/mergebot.1" $(UNITS:%="$(DESTDIR)$(UNITDIR)/%") \
		"$(SHARE)/bash-completion/completions/mergebot" "$(DESTDIR)$(ZSHDIR)/_mergebot"

deb:
	@deploy/packages.sh install build deb
	@CC='$(CC)' deploy/debian/build.sh $(VERSION) "$(BUILD)" $(JOBS)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
