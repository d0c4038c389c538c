# Every target makes the virtual environment and builds what it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FEATURES := $(VENV)/with-mt $(VENV)/with-onnx
PEERS := torch==2.13.0 kenlm
NATIVE_SOURCES := $(shell find cpp -type f) CMakeLists.txt pyproject.toml
CPP_FILES = $(shell find cpp tests -name '*.h' -o -name '*.cpp')

.PHONY: demo test peers lint format benchmark test-arm test-old-cpus

demo: $(VENV)/built
	echo "es sirum em Deep Learning" | $(BIN)/glassrnn translit
	$(BIN)/glassrnn explain -m hy-ref t ծ -o report.html

test: $(VENV)/with-test $(FEATURES)
	$(BIN)/python -m pytest

# With PyTorch and KenLM installed, `make test` also runs the parity tests.
peers: $(BIN)/python
	$(BIN)/pip install --quiet $(PEERS)

lint: $(VENV)/with-lint $(VENV)/with-test $(FEATURES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	@$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)

format: $(VENV)/with-lint
	$(BIN)/ruff format .
	@$(BIN)/clang-format -i $(CPP_FILES)

benchmark: $(VENV)/with-benchmark $(FEATURES) peers
	$(BIN)/python -m pytest benchmarks --quiet --benchmark-quiet --chart docs/pictures/speed.png

# Needs cmake, g++-aarch64-linux-gnu and qemu-user.
test-arm:
	cmake -S . -B build/arm -DCMAKE_BUILD_TYPE=Release -DCMAKE_SYSTEM_NAME=Linux \
		-DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++
	cmake --build build/arm --parallel 2
	qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu cortex-a53 build/arm/check_kernels neon
	qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu neoverse-n1 build/arm/check_kernels neondot

# Needs qemu-user. Only an emulated old CPU shows newer instructions leaking into shared code.
test-old-cpus: $(BIN)/python
	rm -rf build/wheel
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir build/wheel .
	$(PYTHON) -m venv build/wheel/venv
	build/wheel/venv/bin/pip install --quiet build/wheel/*.whl
	OPENBLAS_CORETYPE=Nehalem qemu-x86_64 -cpu Nehalem \
		build/wheel/venv/bin/python tests/native/check_wheel.py generic
	OPENBLAS_CORETYPE=Haswell qemu-x86_64 -cpu Haswell,check=off \
		build/wheel/venv/bin/python tests/native/check_wheel.py avx2

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/built: $(NATIVE_SOURCES) | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

# Installs an extra's packages without building the project again.
$(VENV)/with-%: $(VENV)/built
	$(BIN)/python -c "import tomllib; extras = tomllib.load(open('pyproject.toml', 'rb')) \
		['project']['optional-dependencies']; print(*extras['$*'], sep='\n')" > $@.txt
	$(BIN)/pip install --quiet --requirement $@.txt
	mv $@.txt $@
