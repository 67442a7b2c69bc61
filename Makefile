BUILD ?= build
CMAKE_FLAGS ?=
PERFSYM := $(BUILD)/bin/perfsym
DEMO := -i demo/perf.data.zst --symfs demo/root

.PHONY: all demo test test-clients lint deb

all:
	@scripts/install-packages build
	@test -f $(BUILD)/build.ninja || cmake -G Ninja -S . -B $(BUILD) -DBUILD_TESTING=OFF $(CMAKE_FLAGS)
	@cmake --build $(BUILD)

demo:
	@scripts/install-packages build
	@test -f $(BUILD)/build.ninja || cmake -G Ninja -S . -B $(BUILD) -DBUILD_TESTING=OFF $(CMAKE_FLAGS)
	@cmake --build $(BUILD) -t perfsym_command
	@echo
	@$(PERFSYM) report $(DEMO) --top 8
	@echo
	@$(PERFSYM) flamegraph $(DEMO) -o $(BUILD)/flamegraph.html
	@echo "Open $(abspath $(BUILD))/flamegraph.html in a browser."

test:
	@scripts/install-packages build test
	@cmake -G Ninja -S . -B $(BUILD) -DBUILD_TESTING=ON $(CMAKE_FLAGS)
	@cmake --build $(BUILD)
	@ctest --test-dir $(BUILD) --output-on-failure -j 2 -LE clients

test-clients:
	@scripts/install-packages build test clients deb
	@cmake -G Ninja -S . -B $(BUILD) -DBUILD_TESTING=ON $(CMAKE_FLAGS)
	@cmake --build $(BUILD)
	@ctest --test-dir $(BUILD) --output-on-failure -j 2 -L clients

lint:
	@scripts/install-packages build test lint
	@cmake -G Ninja -S . -B $(BUILD) -DBUILD_TESTING=ON $(CMAKE_FLAGS)
	@scripts/lint $(BUILD)

deb: all
	@scripts/install-packages deb
	@cd $(BUILD) && cpack
