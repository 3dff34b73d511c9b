"""Time fastvec against what people use today, and check that the results are equal."""

import sys
from collections.abc import Sequence

from bench import (
    containers,
    files,
    findings,
    models,
    parallel,
    quality,
    runner,
    serial,
    similarity,
    sweep,
    tokens,
    tools,
    workloads,
)

TABLES: dict[str, Sequence[runner.Workload]] = {
    "speed": workloads.SPEED,
    "tokens": tokens.TOKENS,
    "similarity": similarity.SIMILARITY,
    "similarity-at-scale": similarity.SIMILARITY_AT_SCALE,
    "findings": findings.FINDINGS,
    "parallel": parallel.PARALLEL,
    "models": models.MODELS,
    "files": files.FILES,
    "containers": containers.CONTAINERS,
    "tools": tools.TOOLS,
    "quality": quality.QUALITY,
    "serial": serial.SERIAL,
    "sweep": sweep.SWEEP,
}


def main(arguments: Sequence[str] | None = None) -> int:
    return runner.main(__doc__, TABLES, arguments, default=["speed"])


if __name__ == "__main__":
    sys.exit(main())
