"""``python -m fastvec``."""

from fastvec.cli import run

run()
