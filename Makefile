# Only drives CMake. Pass options to it in CMAKE_FLAGS.
BUILD ?= build
JOBS ?= $(shell nproc)
NTTFORGE := $(BUILD)/bin/nttforge
REPORT := $(BUILD)/card-report
VENV := $(BUILD)/venv
SUITE_FLAGS ?= --suite default

.PHONY: build tune test test-cpp test-python package card-report configure clean

build: configure
	cmake --build $(BUILD) --parallel $(JOBS) --target nttforge_cli nttforge

tune: build
	$(NTTFORGE) tune --suite quick --budget 40s
	$(NTTFORGE) verify --suite quick

test: test-cpp test-python

test-cpp: configure
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure

test-python: configure
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install -q --disable-pip-version-check scikit-build-core nanobind numpy pytest
	$(VENV)/bin/pip install -q --disable-pip-version-check --no-build-isolation --config-settings build-dir=$(BUILD)/wheel .
	$(VENV)/bin/pytest -q -p no:cacheprovider tests/python

package: build
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)/packages

# Goes on past a failure, since the logs of one are the most useful thing to send.
card-report: build
	rm -rf $(REPORT) && mkdir $(REPORT)
	$(NTTFORGE) devices | tee $(REPORT)/devices.txt
	$(NTTFORGE) tune --require-device $(SUITE_FLAGS) 2>&1 | tee $(REPORT)/tune.txt
	$(NTTFORGE) verify $(SUITE_FLAGS) 2>&1 | tee $(REPORT)/verify.txt
	$(NTTFORGE) bench --steady $(SUITE_FLAGS) 2>&1 | tee $(REPORT)/bench.txt
	-$(NTTFORGE) db export --trials --out $(REPORT)/plans.jsonl
	tar -czf $(REPORT).tar.gz -C $(BUILD) card-report
	@echo "Please send $(REPORT).tar.gz"

configure:
	scripts/setup.sh
	cmake -B $(BUILD) $(CMAKE_FLAGS)

clean:
	rm -rf $(BUILD)
