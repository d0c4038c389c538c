# Every target makes the virtual environment and builds what it needs.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
FEATURES := $(VENV)/with-mt $(VENV)/with-onnx
PEERS := torch==2.13.0 kenlm
NATIVE_SOURCES := $(shell find cpp -type f) CMakeLists.txt pyproject.toml
CPP_FILES = $(shell find cpp tests -name '*.h' -o -name '*.cpp')
SOURCES := $(NATIVE_SOURCES) $(shell find python -type f ! -name '*.pyc' ! -name '*.so')

# An environment like a user's: the package and its dependencies, and nothing else.
USER_BIN := build/user/bin
install = $(USER_BIN)/pip uninstall --quiet --quiet --yes glassrnn \
	&& $(USER_BIN)/pip install --quiet --no-compile $(1)

# Clang also checks AVX-512's masked accesses. Its ThreadSanitizer cannot be preloaded; GCC's can.
SANITIZERS_asan := address,undefined,float-cast-overflow
SANITIZERS_tsan := thread
COMPILER_asan := clang++
COMPILER_tsan := g++
RUNTIME_asan = libclang_rt.asan-$$(uname -m).so
RUNTIME_tsan = libtsan.so
# Python frees little as it exits, and the runtimes fail where addresses are randomized widely.
SANITIZER_OPTIONS := ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=print_stacktrace=1 \
	TSAN_OPTIONS=halt_on_error=1:suppressions=$(CURDIR)/tests/native/tsan.supp \
	setarch --addr-no-randomize
# The runtime must load before all else, and -S keeps the editable install from taking over.
sanitized = $(SANITIZER_OPTIONS) env OMP_NUM_THREADS=1 \
	LD_PRELOAD="$$($(COMPILER_$(1)) -print-file-name=$(RUNTIME_$(1))) libstdc++.so.6" \
	PYTHONPATH=$(CURDIR)/build/$(1)/site:$$(echo $(abspath $(VENV))/lib/*/site-packages) \
	$(BIN)/python -S
# A report ends the process, and captured output would be lost with it.
PYTEST_ALOUD := -m pytest --quiet --capture=sys -rfE -p no:cacheprovider

.PHONY: demo test peers lint format benchmark dist
.PHONY: test-docs test-arm test-old-cpus test-install test-asan test-tsan

demo: $(VENV)/built
	echo "es sirum em Deep Learning" | $(BIN)/glassrnn translit
	$(BIN)/glassrnn explain -m hy-ref t ծ -o report.html

test: $(VENV)/with-test $(FEATURES)
	$(BIN)/python -m pytest

test-docs: $(VENV)/with-test $(FEATURES) peers
	$(BIN)/python -m pytest -m manual tests/manual

# With PyTorch and KenLM installed, `make test` also runs the parity tests.
peers: $(BIN)/python
	$(BIN)/pip install --quiet $(PEERS)

lint: $(VENV)/with-lint $(VENV)/with-test $(FEATURES)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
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
test-old-cpus: build/dist/made $(USER_BIN)/python
	$(call install,dist/*.whl)
	OPENBLAS_CORETYPE=Nehalem qemu-x86_64 -cpu Nehalem \
		$(USER_BIN)/python tests/native/check_wheel.py generic
	OPENBLAS_CORETYPE=Haswell qemu-x86_64 -cpu Haswell,check=off \
		$(USER_BIN)/python tests/native/check_wheel.py avx2

dist: build/dist/made

# Needs clang. The sdist is built with GCC, and the last commit with Clang.
test-install: build/dist/made $(USER_BIN)/python
	test $$(wc -c < $$(ls dist/*.whl)) -lt 30000000
	$(BIN)/auditwheel show dist/*.whl
	$(call install,dist/*.whl)
	$(USER_BIN)/python tests/native/check_install.py
	$(call install,build/dist/*.whl)
	$(USER_BIN)/python tests/native/check_install.py
	export CXX=clang++; $(call install,git+file://$(CURDIR)@$$(git rev-parse HEAD) \
		--no-cache-dir --config-settings install.strip=false)
	readelf --string-dump .comment $(USER_BIN)/../lib/*/site-packages/glassrnn/*.so | grep clang
	$(USER_BIN)/python tests/native/check_install.py
	for platform in linux macos windows; do \
		$(BIN)/cibuildwheel --platform $$platform --print-build-identifiers | grep ^cp311- || exit; \
	done

# Needs clang and its sanitizer runtimes. Each instruction set takes a turn.
test-asan: build/asan/made $(VENV)/with-test $(FEATURES)
	$(call sanitized,asan) -c "from glassrnn import _core; print(*_core.supported_isas(), sep='\n')" \
		> build/asan/sets
	xargs --arg-file build/asan/sets --max-procs $$(nproc) -I SET \
		env GLASSRNN_ISA=SET $(call sanitized,asan) $(PYTEST_ALOUD) tests/kernels
	$(call sanitized,asan) $(PYTEST_ALOUD) tests/lm/test_ngram.py tests/translit/test_restoring.py

test-tsan: build/tsan/made $(VENV)/with-test $(FEATURES)
	$(SANITIZER_OPTIONS) build/tsan/cmake/check_pool
	$(call sanitized,tsan) $(PYTEST_ALOUD) tests/kernels tests/test_threads.py \
		tests/embedding/test_sharing.py::test_eight_threads_get_the_results_of_one -k threads

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(USER_BIN)/python:
	$(PYTHON) -m venv $(USER_BIN)/..

# pip builds the sdist as it would to install it, and auditwheel makes that wheel a manylinux one.
build/dist/made: $(SOURCES) | $(VENV)/with-dist
	rm -rf dist build/dist
	$(BIN)/python -m build --quiet --sdist --outdir dist
	CXX=g++ $(BIN)/pip wheel --quiet --no-deps --no-cache-dir --wheel-dir build/dist dist/*.tar.gz
	PATH=$(abspath $(BIN)):$$PATH auditwheel repair --wheel-dir dist build/dist/*.whl
	touch $@

build/asan/made build/tsan/made: build/%/made: $(SOURCES) tests/native/check_pool.cpp | $(BIN)/python
	CXX=$(COMPILER_$*) $(BIN)/pip install --quiet --no-deps --upgrade --target build/$*/site . \
		--config-settings build-dir=build/$*/cmake --config-settings install.strip=false \
		--config-settings cmake.define.GLASSRNN_SANITIZE=$(SANITIZERS_$*)
	nm --dynamic build/$*/site/glassrnn/*.so | grep --quiet __$*_init
	touch $@

$(VENV)/built: $(NATIVE_SOURCES) | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

# Installs an extra's packages without building the project again.
$(VENV)/with-%: $(VENV)/built
	$(BIN)/python -c "import tomllib; extras = tomllib.load(open('pyproject.toml', 'rb')) \
		['project']['optional-dependencies']; print(*extras['$*'], sep='\n')" > $@.txt
	$(BIN)/pip install --quiet --requirement $@.txt
	mv $@.txt $@
