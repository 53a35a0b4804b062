"""Print the table of docs/performance.md.

python -m benchmarks.speed [ROW...]

Ours and each peer run in turn, and the median of the repeats is reported.
"""

import sys

import numpy as np

from benchmarks import commands, long_tables, models, reading, tables
from benchmarks.timing import Contest, Skipped, rscript
from nnlab import InputError

ROWS = [
    *(commands.run, commands.batch, commands.mark, commands.mark_whole, tables.tables),
    *(models.published, models.restarts, models.search, models.descent),
    *(models.logistic, models.ridge, models.large),
    *(commands.usage, commands.params, commands.refusal, commands.redraw),
    *(reading.reading, reading.reading_messy, reading.predicting, reading.predicting_messy),
    *(long_tables.many_rows, long_tables.many_labels),
    *(long_tables.long_sex, long_tables.long_spam, long_tables.long_mortality, long_tables.long_table),
]


def described(seconds: float, *errors: float) -> str:
    return f"{seconds:.3g} s" + f" ({', '.join(f'{error:.4g}' for error in errors)})" * bool(errors)


def report(contest: Contest) -> None:
    peers = dict(contest.peers)
    for name in [name for name in peers if name.startswith("R ")]:
        try:
            rscript()
        except Skipped as reason:
            print(f"| {contest.work} | | {name} | skipped: {reason} | | |")
            del peers[name]
    runs = [contest.ours, *(run for run, _ in peers.values())]
    rounds = [[run() for run in runs] for _ in range(contest.repeats)]
    ours, *others = (np.median(results, axis=0) for results in zip(*rounds, strict=True))
    lead = f"| {contest.work} | {described(*ours)} |"
    for (name, (_, target)), theirs in zip(peers.items(), others, strict=True):
        ratio = theirs[0] / ours[0]
        print(f"{lead} {name} | {described(*theirs)} | {ratio:.{1 + (ratio < 1)}f}x | {target}x |", flush=True)
        lead = "| | |"
    if not peers:
        print(f"{lead} | | | |", flush=True)


def main() -> None:
    known = {row.__name__: row for row in ROWS}
    if unknown := set(sys.argv[1:]) - set(known):
        sys.exit(f"Unknown rows {sorted(unknown)}. Choose from {', '.join(known)}.")
    print("| Work (and what is in brackets) | nnlab | Peer | Peer's time | Ratio | Target |\n|---|---|---|---|--:|--:|")
    for name in sys.argv[1:] or known:
        try:
            report(known[name]())
        except InputError as reason:
            print(f"| {name} | skipped: {reason} | | | | |")


if __name__ == "__main__":
    main()
