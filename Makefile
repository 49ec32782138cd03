# make             the three programs, in build/
# make demo        the main job on real Xen
# make test        unit tests, system tests and the main job
# make test-lab    every test on real Xen
# make test-faults the long fault campaigns
# make lint        formatters, linters and the compiler's warnings

BUILD ?= build
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
LDFLAGS ?= -Wl,-z,relro,-z,now
PYTHON := /usr/bin/python3
JOBS := -j$(shell nproc)
MAKEFLAGS += --no-print-directory

COMMON_LIBS := glib-2.0 libconfig libprotobuf-c libevent_openssl libevent_pthreads libevent \
               openssl jansson
SENSOR_LIBS := OpenIPMI OpenIPMIposix expat zlib
XEN_LIBS := xenlight xlutil xenguest xencontrol xentoollog libvirt libxml-2.0
CONTROLLER_LIBS := librrd sqlite3 gsl
ALL_LIBS := $(COMMON_LIBS) $(SENSOR_LIBS) $(XEN_LIBS) $(CONTROLLER_LIBS)

# Libraries' headers count as system headers, so that warnings are about this project only.
LANGUAGE = -std=gnu11 -D_GNU_SOURCE -iquote . -isystem $(BUILD)/generated \
           $(patsubst -I%,-isystem %,$(shell pkg-config --silence-errors --cflags $(ALL_LIBS)))
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla
link = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $^ \
       $(shell pkg-config --libs $(1) $(COMMON_LIBS)) -lm -pthread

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
	$(call link)

$(BUILD)/lifeboat-controller: $(BUILD)/objects/controller/daemon/main.o \
                              $(filter-out %/dom0d.a,$(ARCHIVES))
	$(call link,$(CONTROLLER_LIBS))

$(BUILD)/lifeboat-dom0d: $(addprefix $(BUILD)/objects/,dom0d/main.o dom0d.a common.a)
	$(call link,$(SENSOR_LIBS) $(XEN_LIBS))

$(BUILD)/unit/%: $(BUILD)/objects/tests/unit/%.o $(ARCHIVES)
	@mkdir -p $(@D)
	$(call link,cmocka $(ALL_LIBS))

.PHONY: clean
clean:
	rm -rf $(BUILD)

.SECONDARY:
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
