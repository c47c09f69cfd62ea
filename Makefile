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
	$(VENV)/bin/pip install -q --disable-pip-version-check scikit-build-core nanobind numpy pytest scipy
	$(VENV)/bin/pip install -q --disable-pip-version-check --no-build-isolation --config-settings build-dir=$(BUILD)/wheel .
	cmake --build $(BUILD) --parallel $(JOBS) --target nttforge_predict
	NTTFORGE_PREDICT=$(BUILD)/bin/nttforge_predict $(VENV)/bin/pytest -q -p no:cacheprovider tests/python

package: build
	cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)/packages

card-report: build
	scripts/card_report.sh $(NTTFORGE) $(REPORT) $(SUITE_FLAGS)

configure:
	scripts/setup.sh
	cmake -B $(BUILD) $(CMAKE_FLAGS)

clean:
	rm -rf $(BUILD)
