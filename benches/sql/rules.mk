.PHONY: bench-sql
bench: bench-sql
bench-sql: sql deps
	PYTHONPATH=tests:tests/bindings $(PYTHON) benches/sql/insert.py $(BENCH_SQL_ARGS)
