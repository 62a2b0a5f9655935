"""Print the confusion table, and exit 1 on any miss."""

import argparse
import sys

from calibration.cases import all_cases
from calibration.run import ROOT, run_cases, serving
from calibration.table import confusion_table, misses

parser = argparse.ArgumentParser(prog="python -m calibration", description=__doc__)
parser.add_argument("words", nargs="*", help="run only the cases with one of these in their name")
words = parser.parse_args().words
cases = [case for case in all_cases() if not words or any(word in case.name for word in words)]
if not cases:
    parser.error(f"no case has {' or '.join(words)} in its name")
with serving(ROOT / ".chaosline") as settings:
    results = run_cases(cases, settings)
print(confusion_table(results), *misses(results), sep="\n")
sys.exit(1 if misses(results) else 0)
