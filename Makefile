# Every target sets up what it needs, in .venv.
PYTHON ?= python3
STUDY ?=
JOBS ?= -1
BIN := .venv/bin
RUN := $(BIN)/clusterability
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile
PACKAGES := analysis cli clustering data reports
OUT ?= build/tables

.NOTPARALLEL:
.PHONY: tables pdf discrimination automatic corpora measurements embeddings test test-slow lint bench clean

tables: .venv/base
	$(RUN) tables $(if $(STUDY),"$(STUDY)") -o "$(OUT)"

# Compiles every report that has been written.
pdf: tables
	@command -v pdflatex >/dev/null || { echo "make pdf needs pdflatex, with booktabs and lmodern." >&2; exit 2; }
	@for folder in "$(OUT)" build/discrimination build/automatic; do \
	  [ -f "$$folder/report.tex" ] || continue; \
	  (cd "$$folder" && pdflatex -interaction=batchmode -halt-on-error report.tex >/dev/null) \
	    || { tail -n 20 "$$folder/report.log" >&2; exit 1; }; \
	  echo "$$folder/report.pdf"; \
	done

discrimination: .venv/base
	$(RUN) discrimination --jobs $(JOBS)

automatic: .venv/base
	$(RUN) automatic

corpora: .venv/base
	$(RUN) fetch

measurements: .venv/base
	$(RUN) store paper
	$(RUN) store wssim2

embeddings: .venv/embeddings

test: .venv/test
	$(PYTEST) -m "not slow"

test-slow: .venv/test .venv/embeddings .venv/dask
	$(PYTEST) -m slow

# mypy cannot follow setup.cfg's mapping of the five folders, so they are linked into one.
lint: .venv/lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p build/src/clusterability
	for name in $(PACKAGES); do ln -sfn ../../../$$name build/src/clusterability/$$name; done
	$(BIN)/mypy -p clusterability

bench: .venv/base
	$(BIN)/python benchmarks/run.py $(ONLY)

clean:
	rm -rf build

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: setup.cfg | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/test .venv/lint .venv/dask .venv/embeddings: setup.cfg | .venv/base
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$(@F)]"
	touch $@
