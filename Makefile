PYTHON ?= python3
BIN := .venv/bin
export VIDEO

.PHONY: install demo test lint

install: .venv/.installed

demo: install
	@$(BIN)/python scripts/demo.py

test: install
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	@# OpenCV's usual build needs a desktop's libGL, which servers lack.
	$(BIN)/python -c 'import cv2' 2>/dev/null || $(BIN)/python -m pip install --quiet --force-reinstall --no-deps opencv-python-headless
	@# pip compiles what it installs, but not an editable project.
	$(BIN)/python -m compileall -q scenewatch pipeline detectors trackers sinks
	touch $@
