# `make test` is `python3 tasks.py test`.
PYTHON ?= python3
TASKS = run lab test lint notebooks bench-tools install

.PHONY: $(TASKS)
$(TASKS):
	$(PYTHON) tasks.py $@
