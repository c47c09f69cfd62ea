# Only drives CMake. Pass options to it in CMAKE_FLAGS.
BUILD ?= build
JOBS ?= $(shell nproc)
NTTFORGE := $(BUILD)/bin/nttforge

.PHONY: build tune test configure clean

build: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target nttforge_cli

tune: build
	$(NTTFORGE) tune --suite quick --budget 40s
	$(NTTFORGE) verify --suite quick

test: configure
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure

configure:
	scripts/setup.sh
	cmake -B $(BUILD) $(CMAKE_FLAGS)

clean:
	rm -rf $(BUILD)
