"""What `partial_fit` and `merge` add to."""

import threading
from typing import Any

from fastvec._estimator.backlog import Backlog
from fastvec._matrix.counting import count_terms
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.merging import absorb, copy_counts
from fastvec._tokens.analysis import Analysis, Collector


class RunningCounts:
    """Unpruned counts that grow call by call. Threads take turns, and get copies."""

    def __init__(self, counts: TermCounts, fixed: bool) -> None:
        self._counts = counts
        self.fixed_terms = counts.terms if fixed else None
        self._lock = threading.Lock()
        self._backlog: Backlog | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return RunningCounts, (self.snapshot(), self.fixed_terms is not None)

    def defer(self, analysis: Analysis, collector: type[Collector], texts: list[str]) -> None:
        """Add the texts from `deferrable`, to be counted with those of other small calls."""
        with self._lock:
            backlog = self._backlog
            if backlog is None or not backlog.takes_more(analysis, self._counts.documents):
                self._catch_up()
                self._backlog = backlog = Backlog(analysis, collector, self._counts.documents)
            backlog.extend(texts)

    def add(self, pool: ThreadPool, counts: TermCounts) -> None:
        with self._lock:
            self._catch_up()
            absorb(pool, self._counts, counts)

    def snapshot(self) -> TermCounts:
        with self._lock:
            self._catch_up()
            return copy_counts(self._counts)

    def _catch_up(self) -> None:
        backlog = self._backlog
        # An interrupt may have come after it was counted and before it was dropped.
        if backlog is not None and backlog.first == self._counts.documents:
            with ThreadPool() as pool:
                counts, _ = count_terms(
                    pool, backlog.analysis, backlog.texts, backlog.collector, self.fixed_terms
                )
                absorb(pool, self._counts, counts)
        self._backlog = None
