# make             the three programs, in build/
# make demo        the main job on real Xen
# make test        unit tests, system tests and the main job
# make test-lab    every test on real Xen
# make test-faults the long fault campaigns
# make bench-NAME  a benchmark beside its peers: predictor or evacuation (see docs/performance.md)
# make lint        formatters, linters and the compiler's warnings

BUILD ?= build
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
LDFLAGS ?= -Wl,-z,relro,-z,now
PYTHON := /usr/bin/python3
JOBS := -j$(shell nproc)
MAKEFLAGS += --no-print-directory

COMMON_LIBS := glib-2.0 libconfig libprotobuf-c libevent_openssl libevent_pthreads libevent \
               openssl jansson
SENSOR_LIBS := OpenIPMI OpenIPMIposix expat zlib liblz4
XEN_LIBS := xenstore xenlight xlutil xenguest xencontrol xentoollog libvirt libxml-2.0
CONTROLLER_LIBS := librrd sqlite3 gsl
ALL_LIBS := $(COMMON_LIBS) $(SENSOR_LIBS) $(XEN_LIBS) $(CONTROLLER_LIBS)

# Libraries' headers count as system headers, so that warnings are about this project only.
LANGUAGE = -std=gnu11 -fno-math-errno -D_GNU_SOURCE -iquote . -isystem $(BUILD)/generated \
           $(patsubst -I%,-isystem %,$(shell pkg-config --silence-errors --cflags $(ALL_LIBS)))
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
link = @echo "LD $@"; $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $^ \
       $(shell pkg-config --libs $(1) $(COMMON_LIBS)) -lcsv -lm -pthread

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/objects/%.o,$(call sources,$(1)))
without_main = $(filter-out %/main.o,$(call objects,$(1)))

WIRE := $(BUILD)/generated/common/wire.pb-c
PROGRAMS := $(addprefix $(BUILD)/,lifeboat lifeboat-controller lifeboat-dom0d)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
ARCHIVES := $(addprefix $(BUILD)/objects/,controller.a dom0d.a predictor.a common.a)

.PHONY: all
all: $(PROGRAMS)

$(WIRE).c $(WIRE).h &: common/wire.proto
	@mkdir -p $(@D)
	protoc-c --c_out=$(BUILD)/generated $<

$(WIRE).o: $(WIRE).c
	$(CC) $(LANGUAGE) $(CFLAGS) -c -o $@ $<

$(BUILD)/objects/%.o: %.c $(WIRE).h
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/objects/common.a: $(call objects,common) $(WIRE).o
$(BUILD)/objects/predictor.a: $(call objects,predictor)
$(BUILD)/objects/dom0d.a: $(call without_main,dom0d)
$(BUILD)/objects/controller.a: $(call without_main,controller)
$(ARCHIVES):
	@rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/lifeboat: $(BUILD)/objects/controller/command/main.o \
                   $(filter-out %/dom0d.a,$(ARCHIVES))
	$(call link,gsl)

$(BUILD)/lifeboat-controller: $(BUILD)/objects/controller/daemon/main.o \
                              $(filter-out %/dom0d.a,$(ARCHIVES))
	$(call link,$(CONTROLLER_LIBS))

$(BUILD)/lifeboat-dom0d: $(addprefix $(BUILD)/objects/,dom0d/main.o dom0d.a common.a)
	$(call link,$(SENSOR_LIBS) $(XEN_LIBS))

$(BUILD)/unit/%: $(BUILD)/objects/tests/unit/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(call link,cmocka $(ALL_LIBS))

$(BUILD)/bench/relay-pump: $(addprefix $(BUILD)/objects/,tests/bench/relay_pump.o dom0d.a common.a)
	@mkdir -p $(@D)
	$(call link,liblz4)

# For tests only: dom0d with breakpoints, on Xen and on a hypervisor made of files.
BREAKPOINTS := -Wl,--wrap=journal_store,--wrap=peer_write,--wrap=net_listen
DOM0D_WITH_BREAKPOINTS := $(addprefix $(BUILD)/objects/, \
                            dom0d/main.o tests/standin/breakpoints.o dom0d.a common.a)

$(BUILD)/breakable/lifeboat-dom0d: $(DOM0D_WITH_BREAKPOINTS)
	@mkdir -p $(@D)
	$(call link,$(SENSOR_LIBS) $(XEN_LIBS)) $(BREAKPOINTS)

$(BUILD)/standin/lifeboat-dom0d: $(BUILD)/objects/tests/standin/hypervisor.o \
                                 $(DOM0D_WITH_BREAKPOINTS)
	@mkdir -p $(@D)
	$(call link,$(SENSOR_LIBS)) $(BREAKPOINTS)

# The lab makes network devices, so it needs root.
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)
PYTEST := $(PYTHON) -B -m pytest -p no:cacheprovider --durations=5
# System tests spend most of their time waiting.
SIDE_BY_SIDE := --numprocesses=3
SANITIZED := $(BUILD)/sanitized
SANITIZERS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all \
              -fno-omit-frame-pointer
TOOLSTACK ?= xl

.PHONY: test-programs sanitized lab-programs
test-programs: $(PROGRAMS) $(UNIT_TESTS) $(BUILD)/standin/lifeboat-dom0d

sanitized:
	scripts/install-deps build test
	$(MAKE) $(JOBS) BUILD=$(SANITIZED) CFLAGS='$(SANITIZERS)' test-programs

lab-programs:
	scripts/install-deps build lab
	$(MAKE) $(JOBS) all $(BUILD)/breakable/lifeboat-dom0d

.PHONY: demo test test-unit test-system test-story test-lab test-faults lint
demo: lab-programs
	$(AS_ROOT) $(PYTHON) -B scripts/demo.py $(BUILD) --toolstack $(TOOLSTACK)

# One after another even under -j, since each wants the machine to itself.
test:
	$(MAKE) test-unit
	$(MAKE) test-system
	$(MAKE) test-story

test-unit: sanitized
	set -e; for test in $(UNIT_TESTS:$(BUILD)/%=$(SANITIZED)/%); do G_SLICE=always-malloc $$test; done

test-system: sanitized
	LIFEBOAT_BUILD=$(SANITIZED) $(PYTEST) $(SIDE_BY_SIDE) tests/system

test-story: LAB_TESTS := tests/lab/test_story.py
test-lab: LAB_TESTS := tests/lab
test-story test-lab: lab-programs
	scripts/install-deps test
	$(AS_ROOT) env LIFEBOAT_BUILD=$(BUILD) $(PYTEST) -v $(LAB_TESTS)

test-faults: sanitized
	LIFEBOAT_SCHEDULES=1000000 $(SANITIZED)/unit/test_handover
	LIFEBOAT_BUILD=$(SANITIZED) LIFEBOAT_CAMPAIGN=150 $(PYTEST) $(SIDE_BY_SIDE) \
	    tests/system/test_broken_moves.py

DATA ?= ../shared/data
# Only the part that injects faults into test hosts needs root.
BENCH_AS = $(if $(filter fence,$(or $(PARTS),fence)),$(AS_ROOT))
bench-evacuation: BENCH_AS = $(AS_ROOT)
bench-evacuation: BENCH_PROGRAMS = $(BUILD)/bench/relay-pump

bench-%:
	@test -f tests/bench/$*/__main__.py || { echo "There is no benchmark named $*." >&2; exit 2; }
	scripts/install-deps build bench
	$(MAKE) $(JOBS) all $(BENCH_PROGRAMS)
	$(BENCH_AS) env PYTHONPATH=scripts:tests $(PYTHON) -B -m bench.$* --build $(BUILD) \
	    --data $(DATA) $(if $(SEED),--seed $(SEED)) $(if $(PARTS),--parts $(PARTS)) $(OPTIONS)

lint:
	scripts/install-deps build test lint
	$(MAKE) $(JOBS) BUILD=$(BUILD)/strict CFLAGS='$(CFLAGS) -Werror' all
	$(MAKE) BUILD=$(BUILD)/strict run-linters

.PHONY: run-linters
run-linters:
	scripts/lint $(LANGUAGE)

.PHONY: clean
clean:
	rm -rf $(BUILD)

.SECONDARY:
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
