"""Render the table report on public tables, and list what disagrees with independent arithmetic.

python -m benchmarks.audit [--seed SEED] [--tables AMOUNT] [--commit COMMIT] [--keep FOLDER]
"""

import argparse
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from benchmarks import released
from benchmarks.audit.checklist import ALLOWANCES, audit
from benchmarks.audit.tables import draw


def show(outcome):
    print(f"{outcome.pages} pages were read, and {outcome.commands} of their commands run.")
    print(f"\n{len(outcome.refusals)} tables were declined with a message:")
    for name, message in outcome.refusals.items():
        print(f"- {name}: {message}")
    for check, faults in groupby(outcome.faults, lambda fault: fault.check):
        print(f"\n{check}, which may fire on {int(ALLOWANCES.get(check, 0) * outcome.pages)} pages:")
        for fault in faults:
            print(f"- {fault.case}: {fault.words}")
    print(f"\nBeyond their allowance: {', '.join(outcome.beyond_allowance()) or 'none'}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tables", type=int, default=315)
    parser.add_argument("--commit", help="let an earlier commit make the pages")
    parser.add_argument("--keep", type=Path, help="a folder for the tables and pages")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        environment = asked.commit and released.unpack(asked.commit, scratch)
        outcome = audit(draw(asked.seed, asked.tables, (asked.keep or Path(scratch)).resolve()), environment)
    show(outcome)
    sys.exit(bool(outcome.beyond_allowance()))


if __name__ == "__main__":
    main()
