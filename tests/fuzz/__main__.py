"""`make fuzz SEEDS="FIRST STOP [FAMILY...]"` checks those seeds, and exits with 1 if any fails."""

import argparse
import time
import traceback
from collections import Counter
from pathlib import Path

from dfc.support.errors import FitError, SourceError
from fuzz import FAMILIES, check, random_options, target_of

parser = argparse.ArgumentParser(prog="python -m fuzz")
parser.add_argument("first", type=int, help="the first seed")
parser.add_argument("stop", type=int, help="one past the last seed")
parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"any of {', '.join(FAMILIES)} (default: all)")
parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the files of each .dfc case here")
arguments = parser.parse_args()
if unknown := set(arguments.families) - set(FAMILIES):
    parser.error(f"no family is called {unknown.pop()}")

counts = Counter()
for seed in range(arguments.first, arguments.stop):
    for family in arguments.families or FAMILIES:
        target, outcome, reason, start = target_of(family, seed), "passed", "", time.process_time()
        folder = arguments.keep and arguments.keep / f"{family}-{seed}"
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        try:
            check(family, seed, folder)
        except (FitError, SourceError) as error:
            outcome, reason = "refused", f"{random_options(seed, target)} {error}"
        except Exception:
            outcome, reason = "FAILED", f"{random_options(seed, target)}\n{traceback.format_exc(limit=-3)}"
        counts[target, outcome] += 1
        print(outcome, family, seed, target, f"{time.process_time() - start:.1f}s", reason, flush=True)
print(", ".join(f"{target}: {count} {outcome}" for (target, outcome), count in sorted(counts.items())))
raise SystemExit(any(outcome == "FAILED" for _, outcome in counts))
