"""An index that is built once and then answers queries, from any number of threads."""

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.threads import ThreadPool
from fastvec._similarity.index import Index
from fastvec._similarity.inputs import least_score
from fastvec._similarity.joins import Collector
from fastvec._similarity.matches import Matches
from fastvec._similarity.rows import Rows
from fastvec._similarity.searcher import Request, Searcher
from fastvec._similarity.surveying import survey

_ONLY_QUERY = np.zeros(1, np.int32)


class StandingIndex:
    """Sparse rows with their postings, which serve any query, `k` and threshold."""

    def __init__(self, rows: Rows, cosine: bool) -> None:
        with ThreadPool() as pool:
            self._index = Index(survey(pool, rows), cosine)
            self._method = self._index.by_postings(pool)
        self.rows, self.cosine = rows, cosine
        self._idle: list[Searcher] = []

    def search(
        self, queries: Rows, k: int, threshold: float, allowed: NDArray[np.bool_] | None
    ) -> Matches:
        floor, next_copy = least_score(threshold, queries, self.rows), self._index.survey.next_copy
        request = Request(self._index.renumbered(queries), k, floor, None, allowed, next_copy)
        if queries.height == 1:
            return self._search_once(request)
        collector = Collector(np.full(queries.height, -1, np.int32), k)
        with ThreadPool() as pool:
            collector.search(pool, self._method, request, np.arange(queries.height, dtype=np.int32))
            single = queries.is_single and self.rows.is_single
            return collector.matches(pool, self.rows.height, single)

    def _search_once(self, request: Request) -> Matches:
        """One query, for which a thread pool and a new searcher would cost more than the search."""
        try:
            searcher = self._idle.pop()
        except IndexError:
            searcher = self._method.make_searcher()
        _, others, scores = searcher.search(request, _ONLY_QUERY)
        self._idle.append(searcher)
        row = np.zeros(len(others), np.int64)
        return Matches(row, others.astype(np.int64), scores, (1, self.rows.height))
