"""Time fastvec against what people use today, after checking that the results are equal."""

import sys

from bench import runner, workloads

TABLES = {"speed": workloads.SPEED}

if __name__ == "__main__":
    sys.exit(runner.main(__doc__, TABLES))
