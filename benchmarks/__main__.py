"""`python -m benchmarks [NAME...]` prints the tables of docs/performance.md."""

import argparse
from importlib import import_module

NAMES = ("designs", "training", "signals", "convolutions", "blas", "aieblas", "shapes", "fifos")
NAMES += ("speed", "projects", "startup", "scaling", "placement")

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)} (default: all)")
names = parser.parse_args().names or NAMES
if unknown := set(names) - set(NAMES):
    parser.error(f"no benchmark is called {unknown.pop()}")
for name in names:
    module = import_module(f"benchmarks.{name}")
    print(f"{module.__doc__}\n")
    for n, row in enumerate(module.rows()):
        print(f"| {' | '.join(f'{cell:,}' if isinstance(cell, int) else cell for cell in row)} |", flush=True)
        if n == 0:
            print("|" + "---|" * len(row))
    print()
