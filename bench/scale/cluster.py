"""Two Dask workers against one, each a process with one thread, on a corpus in files."""

import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import fastvec
from bench import checks, timing
from bench.command import write_lines
from bench.runner import Experiment, Row, Trial

_FILES = 16


def _time(workers: int, paths: list[Path], trial: Trial) -> dict[str, float]:
    import dask.bag
    import distributed

    jobs = import_module("fastvec.dask")
    documents = dask.bag.read_text([str(path) for path in paths], encoding="utf-8")
    with (
        distributed.LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Or it takes port 8787.
        ) as cluster,
        distributed.Client(cluster),
    ):
        fit, model = timing.median(
            lambda: jobs.fit(fastvec.TfidfVectorizer(), documents), trial.runs
        )

        def cells() -> int:
            """Counted on the workers, so that sending the matrix home is not timed."""
            blocks: Any = jobs.transform(model, documents).to_delayed().ravel()
            return sum(dask.compute(*(block.nnz for block in blocks)))

        transform, total = timing.median(cells, trial.runs)
    local = fastvec.TfidfVectorizer()
    expected = local.fit_transform(fastvec.read_documents(paths))
    checks.same_model(model, local)
    checks.require(total == expected.nnz, f"{total} cells, not {expected.nnz}")
    return {"fit": fit, "transform": transform}


def _measure(trial: Trial) -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number:02}.txt") for number in range(_FILES)]
        for path in paths:
            write_lines(path, trial.documents)
        megabytes = sum(path.stat().st_size for path in paths) / 1e6
        one, two = _time(1, paths, trial), _time(2, paths, trial)
    for job in one:
        yield {
            "job": job,
            "MB": megabytes,
            "one worker, s": one[job],
            "two workers, s": two[job],
            "speed-up": one[job] / two[job],
        }


WORKLOADS = [Experiment("dask-workers", "dictionary", _measure)]
