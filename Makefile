# Everything is installed into .venv. Choose its Python with `make PYTHON=python3.13 ...`.
PYTHON ?= python3
FUZZ_SECONDS ?= 1200

BIN := .venv/bin
PIP := $(BIN)/python -m pip --quiet --disable-pip-version-check
export PATH := $(CURDIR)/$(BIN):$(PATH)
COMPILED := $(wildcard dsse/_scanner/*.pyx dsse/_scanner/*.pxi)

.PHONY: demo test test-clients lint sanitize fuzz bench bench-limits dist clean
.PRECIOUS: .venv/group-%

demo: .venv/installed
	@$(BIN)/dsse demo

test: .venv/installed .venv/group-test
	$(BIN)/pytest $(ARGS)

test-clients: .venv/installed .venv/clients-niquests/installed .venv/clients-old-urllib3/installed
	.venv/clients-niquests/bin/python -m pytest tests/test_clients.py tests/test_rounds_clients.py $(ARGS)
	.venv/clients-old-urllib3/bin/python -m pytest tests/test_clients.py tests/test_rounds_clients.py $(ARGS)

lint: .venv/installed .venv/group-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/lint  # cython-lint does not parse .pxi files, so it gets them joined
	cd dsse/_scanner && for part in $$(sed -n 's/^include "\(.*\)"/\1/p' core.pyx); do printf '\n\n'; cat $$part; done \
		| tail -n +3 > ../../build/lint/joined.pyx
	$(BIN)/cython-lint dsse/_scanner/core.pyx build/lint/joined.pyx
	$(BIN)/mypy
	$(BIN)/python -m mypy.stubtest dsse._scanner.core --allowlist tests/stubtest-allowlist.txt

# $(call instrumented,FOLDER,COMPILER,FLAGS) builds a copy of the package in build/FOLDER/lib.
# Cython's free lists would hide a use after free.
instrumented = CC=$(2) LDSHARED='$(2) -shared' \
	CFLAGS='-O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all -DCYTHON_USE_FREELISTS=0 $(3)' \
	$(BIN)/python setup.py --quiet build --force --build-base build/$(1) --build-lib build/$(1)/lib
# Without PYTHONMALLOC, small blocks come from Python's own pools, where ASan sees nothing.
# Recording where each was allocated would take most of the time.
SANITIZED := PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0

sanitize: .venv/installed .venv/group-test .venv/group-build
	$(call instrumented,sanitize,gcc,-fsanitize=address -fsanitize=undefined)
	$(SANITIZED) PYTHONPATH=$(CURDIR)/build/sanitize/lib \
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
	$(BIN)/pytest --capture=sys $(ARGS)

fuzz: .venv/installed .venv/group-fuzz .venv/group-build
	$(call instrumented,fuzz,clang,-fsanitize=address -fsanitize=undefined -fsanitize=fuzzer-no-link \
		-fsanitize-ignorelist=tests/fuzz-ignore.txt)
	mkdir -p build/fuzz/corpus tests/data/fuzz
	$(SANITIZED) PYTHONPATH=build/fuzz/lib:tests \
	LD_PRELOAD="$$($(BIN)/python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so" \
	$(BIN)/python tests/fuzz.py build/fuzz/corpus tests/data/fuzz -artifact_prefix=tests/data/fuzz/ \
		-max_len=4000 -len_control=0 -timeout=20 -max_total_time=$(FUZZ_SECONDS) -print_final_stats=1

bench: .venv/installed .venv/group-bench
	mkdir -p build
	$(BIN)/pytest benchmarks --benchmark-quiet --benchmark-json=build/benchmarks.json $(ARGS)
	$(BIN)/python benchmarks/report.py build/benchmarks.json build/benchmarks.svg
	$(BIN)/python benchmarks/relay.py
	$(BIN)/python benchmarks/relay.py --streams 40 --tokens 1000 --rate 200

bench-limits: .venv/installed
	$(BIN)/python benchmarks/growth.py
	$(BIN)/python benchmarks/memory.py
	$(BIN)/python benchmarks/hostile.py

# `build` makes the wheel from the sdist. LDSHARED keeps the library path of a pyenv or conda Python out of it.
dist: .venv/group-dist
	rm -rf dist build/wheel
	LDSHARED='$(CC) -shared' $(BIN)/python -m build --outdir build/wheel
	$(BIN)/auditwheel repair --strip --wheel-dir dist build/wheel/*.whl
	mv build/wheel/*.tar.gz dist

clean:
	rm -rf .venv build dist *.egg-info dsse/_scanner/*.so

.venv/created:
	$(PYTHON) -m venv .venv
	$(PIP) install 'pip>=25.1'
	@touch $@

.venv/installed: .venv/created pyproject.toml setup.py $(COMPILED)
	PYTHONWARNINGS="ignore:Editable installation" $(PIP) install --editable .
	@touch $@

# These import the package from this folder, as .venv/installed has built it.
.venv/clients-%/installed: .venv/created pyproject.toml
	$(BIN)/python -m venv --clear --without-pip $(@D)
	$(PIP) --python $(@D) install --group clients-$* orjson
	@touch $@

.venv/group-%: .venv/created pyproject.toml
	$(PIP) install --group $*
	@touch $@
