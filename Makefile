BUILD ?= build
CMAKE_FLAGS ?=
# `core` leaves out the libraries of the optional parts.
PACKAGES ?= build
PERFSYM := $(BUILD)/bin/perfsym
# The programs of packages that were unpacked, and not installed.
export PATH := $(CURDIR)/build/packages/path:$(PATH)
# A compiler takes up to 1.5 GB, so there are no more of them than CPUs.
export CMAKE_BUILD_PARALLEL_LEVEL ?= $(shell nproc)
DEMO := -i demo/perf.data.zst --symfs demo/root

.PHONY: all demo portable test test-clients test-aarch64 test-systems lint deb

all:
	@scripts/install-packages $(PACKAGES)
	@test -f $(BUILD)/build.ninja || cmake -G Ninja -S . -B $(BUILD) -DBUILD_TESTING=OFF $(CMAKE_FLAGS)
	@cmake --build $(BUILD)

demo:
	@scripts/install-packages $(PACKAGES)
	@test -f $(BUILD)/build.ninja || cmake -G Ninja -S . -B $(BUILD) -DBUILD_TESTING=OFF $(CMAKE_FLAGS)
	@cmake --build $(BUILD) -t perfsym_command
	@echo
	@$(PERFSYM) report $(DEMO) --top 8
	@echo
	@$(PERFSYM) flamegraph $(DEMO) -o $(BUILD)/flamegraph.html
	@$(PERFSYM) view $(DEMO) -o $(BUILD)/profile.html
	@echo "Open $(abspath $(BUILD))/profile.html in a browser."

portable:
	@scripts/install-packages $(PACKAGES)
	@cmake -G Ninja -S . -B $(BUILD)/portable -DPERFSYM_PORTABLE=ON -DPERFSYM_DWFL=OFF -DPERFSYM_PYTHON=OFF $(CMAKE_FLAGS)
	@cmake --build $(BUILD)/portable -t portable
	@mv -v $(BUILD)/portable/perfsym-*.tar.gz $(BUILD)

test:
	@scripts/install-packages build test
	@cmake -G Ninja -S . -B $(BUILD) -DBUILD_TESTING=ON $(CMAKE_FLAGS)
	@cmake --build $(BUILD)
	@scripts/run-tests $(BUILD) -LE clients

test-clients:
	@scripts/install-packages build test clients deb
	@scripts/install-data-tools $(BUILD)/data-tools
	@scripts/js/install $(BUILD)
	@cmake -G Ninja -S . -B $(BUILD) -DBUILD_TESTING=ON $(CMAKE_FLAGS)
	@cmake --build $(BUILD)
	@scripts/run-tests $(BUILD) -L clients

test-aarch64:
	@scripts/install-packages cross
	@scripts/install-packages cross-test
	@cmake -G Ninja -S . -B $(BUILD)-aarch64 --toolchain cmake/aarch64.cmake -DPERFSYM_WERROR=ON $(CMAKE_FLAGS)
	@cmake --build $(BUILD)-aarch64
	@scripts/run-tests $(BUILD)-aarch64 -LE clients

test-systems:
	@scripts/install-packages systems
	@scripts/test-systems

lint:
	@scripts/install-packages build test lint
	@cmake -G Ninja -S . -B $(BUILD) -DBUILD_TESTING=ON $(CMAKE_FLAGS)
	@scripts/lint $(BUILD)

deb: all
	@scripts/install-packages deb
	@cd $(BUILD) && cpack
