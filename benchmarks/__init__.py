"""Overtone beside its peers, on the same machine and the same rows.

A benchmark is a module with `run(options)`, named in `__main__.BENCHMARKS`. It hands each
measurement to `isolation.isolated` and prints the results with `tables.print_table`.
"""
