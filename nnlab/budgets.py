"""What work may cost. A larger table is not refused: it gets fewer splits or starts, or a sample of its rows."""

# A study: rows × splits of a narrow table. Each further STUDY_WIDTH inputs cost as much again.
STUDY_ROWS = 50_000
STUDY_WIDTH = 60
# Without a network to tune, a study can afford this many times as much.
LINEAR_EFFORT = 5

# The tests for a signal and for curvature.
TEST_ROWS = 3000
TEST_CELLS = 10**6

# Importance. Each feature costs a pass over the test rows, so a wide table uses only as many splits as the cells allow.
IMPORTANCE_SPLITS = 10
IMPORTANCE_ROWS = 1000
IMPORTANCE_CELLS = 5 * 10**7

# The curve of a model's answers along one feature.
CURVE_ROWS = 2000

# The unpenalised fit behind the effects: its weights, its rows × weights², and the blocks that groups are dealt into.
EFFECT_WEIGHTS = 1001
EFFECT_WORK = 4e10
EFFECT_BLOCKS = 2000

# Random starts and penalties compete on at most this many rows. The winner then trains on all of them.
AUDITION_ROWS = 4000

# The search over sizes: rows × weights that its starts may add up to, and rows × inputs that it cross-validates.
SEARCH_STARTS = 10_000_000
SEARCH_FOLDS = 200_000

# One redrawing of `explore`.
EXPLORER_ROWS = 1000
EXPLORER_STEPS = 300


def own_rows(inputs: int, cells: int) -> int:
    """Return how many rows a notebook's own maths may train on. A row costs about as much as 20 further inputs."""
    return max(cells // (inputs + 20), 200)


def own_steps(rows: int, inputs: int, wanted: int) -> int:
    """Return how many steps a notebook's own training may take."""
    cost = max(rows * (inputs + 20) / 25_000, 1)
    return min(wanted, max(1000, round(wanted / cost**2)))
