"""`fit` and `transform` over a Dask Bag or Series, with the results of one process."""

import math
import operator
import uuid
from collections.abc import Callable, Iterator
from copy import copy
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np
from dask.array import Array
from dask.bag import Bag
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph
from dask.sizeof import sizeof

from fastvec._estimator.learning import (
    LearningVectorizer,
    columns_of,
    fitted_state,
    rules_of,
    set_state,
    with_state,
)
from fastvec._estimator.state import FittedState, Status
from fastvec._estimator.text import TextVectorizer, analysis_of
from fastvec._estimator.types import Documents
from fastvec._matrix.csr import Matrix, check_fit
from fastvec._matrix.fitting import Columns, count_all
from fastvec._runtime.config import config_context
from fastvec._runtime.threads import ThreadPool
from fastvec._terms.counts import TermCounts
from fastvec._terms.pruning import Pruning
from fastvec._terms.shards import Survivors, join_shards, merge_counts, prune_shard, split_counts
from fastvec._terms.table import TermTable
from fastvec._terms.vocabulary import Vocabulary
from fastvec._tokens.analysis import Collector
from fastvec.cooccurrence import CooccurrenceVectorizer

Vectorizer = TypeVar("Vectorizer", bound=TextVectorizer)
Key = tuple[Any, ...]
Partitioned = Any  # A Bag or a Series, whose module needs pandas.

# A task holds all that it merges or adds, and matrices are far larger than shards.
_SHARDS_PER_MERGE = 8
_MATRICES_PER_SUM = 2
_MOST_DEFAULT_SHARDS = 32  # Each shard costs the scheduler one task for each partition.
_BYTES_PER_TERM = 32


def fit(vectorizer: Vectorizer, documents: Partitioned, *, shards: int | None = None) -> Vectorizer:
    """Fit a vectorizer, now, to the same model as its own `fit` on all the documents.

    Terms are merged and pruned on the workers, and only those that are kept come to this process.

    Parameters
    ----------
    vectorizer : any of the five vectorizers
        It is fitted in place. After an error it is as it was.
    documents : dask.bag.Bag or dask.dataframe.Series
        The corpus. Each partition is one task, on one thread.
    shards : int, optional
        The number of shards in which the unpruned terms are merged. By default it is the square
        root of the number of partitions, up to 32.

    Returns
    -------
    vectorizer
        The one that was given.

    Examples
    --------
    >>> import dask.bag
    >>> import fastvec.dask
    >>> bag = dask.bag.from_sequence(["red fox", "old fox"], npartitions=2)
    >>> fastvec.dask.fit(fastvec.CountVectorizer(min_df=2), bag).vocabulary_
    {'fox': 0}
    """
    _check_vectorizer(vectorizer)
    job = _Job("fit", documents)
    if shards is None:
        shards = min(math.ceil(math.sqrt(documents.npartitions)), _MOST_DEFAULT_SHARDS)
    elif operator.index(shards) < 1:
        raise ValueError(f"shards must be 1 or more; got {shards!r}.")
    if not isinstance(vectorizer, LearningVectorizer):
        return vectorizer.fit([])

    _, collector, fixed, pruning = rules_of(vectorizer)  # Its errors belong in this process.
    shards = shards if fixed is None else 1
    unfitted = with_state(vectorizer, FittedState())
    counted = job.map("count", partial(_count, shards, collector), unfitted, fixed)
    merged = []
    for shard in range(shards):
        selected = [job.add("shard", operator.itemgetter(shard), key) for key in counted]
        merged.append(job.reduce("merge", _merge, selected, _SHARDS_PER_MERGE))
    if fixed is None:
        survivors = job.compute([job.add("prune", partial(_prune, pruning), key) for key in merged])
        with ThreadPool() as pool:
            counts, seen = join_shards(pool, survivors, pruning)
    else:
        (counts,), seen = job.compute(merged), len(fixed)
    columns = Columns(counts, pruned=len(counts.terms) < seen)
    set_state(vectorizer, fitted_state(vectorizer, columns))
    return vectorizer


def transform(vectorizer: TextVectorizer, documents: Partitioned) -> Array:
    """Return a lazy Dask array of what the vectorizer, as it is now, makes of the documents.

    Parameters
    ----------
    vectorizer : any of the five vectorizers
        A fitted one. It goes once to each worker.
    documents : dask.bag.Bag or dask.dataframe.Series
        The corpus. Each partition is one task, on one thread.

    Returns
    -------
    dask.array.Array
        One CSR block of rows for each partition, in order; their heights are unknown until
        ``compute_chunk_sizes``. For co-occurrence, one block: the sum over the partitions.

    Examples
    --------
    >>> import dask.bag
    >>> import fastvec.dask
    >>> bag = dask.bag.from_sequence(["red fox", "old fox"], npartitions=2)
    >>> vectorizer = fastvec.CountVectorizer().fit(["red fox"])
    >>> fastvec.dask.transform(vectorizer, bag).compute().toarray().tolist()
    [[1, 1], [1, 0]]
    """
    _check_vectorizer(vectorizer)
    job = _Job("transform", documents)
    empty = vectorizer.transform([])
    model = _frozen(vectorizer) if isinstance(vectorizer, LearningVectorizer) else copy(vectorizer)
    adds_up = isinstance(model, CooccurrenceVectorizer)
    if adds_up:  # Only the final sum has to fit the dtype.
        model.dtype = np.int64 if empty.dtype.kind in "iu" else np.float64
    blocks = job.map("vectorize", partial(_vectorize, type(empty)), model)
    if adds_up:
        total = job.reduce("sum", _sum, blocks, _MATRICES_PER_SUM)
        blocks = [job.add("narrow", partial(_narrow, empty.dtype), total)]
    heights = (empty.shape[0] if adds_up else np.nan,) * len(blocks)
    graph = job.graph({(job.name, row, 0): key for row, key in enumerate(blocks)})
    return Array(graph, job.name, (heights, (empty.shape[1],)), meta=empty[:0, :0])


class _Job:
    """A task graph over the partitions. One layer stays quick to build for any number of them."""

    def __init__(self, verb: str, documents: Partitioned) -> None:
        if isinstance(documents, Bag):
            documents = documents.map_partitions(_rereadable)
        elif not (hasattr(documents, "npartitions") and hasattr(documents, "divisions")):
            raise TypeError(
                f"Expected a Dask Bag or Series, but got a {type(documents).__name__}. "
                f"Use the vectorizer's own {verb}, or dask.bag.from_sequence."
            )
        self._token = uuid.uuid4().hex
        self.name = f"fastvec-{verb}-{self._token}"
        self._partitions = documents.to_delayed()
        self._tasks: dict[Key, Any] = {}

    def add(self, step: str, function: Callable[..., Any], *inputs: Any) -> Key:
        return self._put(step, (partial(_on_one_thread, function), *inputs))

    def map(self, step: str, function: Callable[..., Any], *shared: Any) -> list[Key]:
        """A task for each partition. `shared` is in the graph once, and goes once to a worker."""
        keys = [self._put("model", value) for value in shared]
        return [
            self.add(step, partial(_in_partition, number, function), *keys, partition.key)
            for number, partition in enumerate(self._partitions)
        ]

    def reduce(self, step: str, function: Callable[..., Any], keys: list[Key], width: int) -> Key:
        while len(keys) > 1:
            groups = [keys[start : start + width] for start in range(0, len(keys), width)]
            keys = [self.add(step, function, *group) if group[1:] else group[0] for group in groups]
        return keys[0]

    def graph(self, results: dict[Any, Any]) -> HighLevelGraph:
        return HighLevelGraph.from_collections(self.name, self._tasks | results, self._partitions)

    def compute(self, keys: list[Key]) -> list[Any]:
        return Delayed(self.name, self.graph({self.name: (list, keys)})).compute()

    def _put(self, step: str, task: Any) -> Key:
        key = (f"{step}-{self._token}", len(self._tasks))
        self._tasks[key] = task
        return key


def _frozen(vectorizer: LearningVectorizer) -> TextVectorizer:
    """A copy with no more than `transform` needs, and that later edits do not reach."""
    columns = columns_of(vectorizer)
    state = FittedState(Status.PRUNED, Vocabulary(columns.terms), columns.weights)
    return with_state(vectorizer, state)


def _check_vectorizer(vectorizer: object) -> None:
    if not isinstance(vectorizer, TextVectorizer):
        kind = type(vectorizer)
        raise TypeError(
            f"Expected one of fastvec's five vectorizers; got a {kind.__module__}.{kind.__name__}."
        )


# The rest runs in tasks. Dask may run one again, so none changes its inputs.


def _on_one_thread(function: Callable[..., Any], *inputs: Any) -> Any:
    """Every scheduler already runs as many tasks at once as it has been given cores."""
    with config_context(num_threads=1, num_processes=1, progress=False):
        return function(*inputs)


def _in_partition(number: int, function: Callable[..., Any], *inputs: Any) -> Any:
    try:
        return function(*inputs)
    except Exception as error:
        error.add_note(f"This was in partition {number}, whose documents are counted from 0.")
        raise


def _rereadable(partition: Documents) -> Documents:
    """A Bag's partition may be an iterator, of which a second try would see only the rest."""
    return list(partition) if isinstance(partition, Iterator) else partition


def _count(
    shards: int,
    collector: type[Collector],
    vectorizer: LearningVectorizer,
    fixed: TermTable | None,
    documents: Documents,
) -> list[TermCounts]:
    with ThreadPool() as pool:
        counts = count_all(pool, analysis_of(vectorizer), documents, fixed, collector)
    return split_counts(counts, shards)


def _merge(*parts: TermCounts) -> TermCounts:
    with ThreadPool() as pool:
        return merge_counts(pool, parts)


def _prune(pruning: Pruning, shard: TermCounts) -> Survivors:
    with ThreadPool() as pool:
        return prune_shard(pool, shard, pruning)


def _vectorize(container: type[Matrix], vectorizer: TextVectorizer, documents: Documents) -> Matrix:
    # Whether it is a matrix or an array is a setting of scikit-learn's that workers do not share.
    block = vectorizer.transform(documents)
    return block if type(block) is container else container(block)


def _sum(*matrices: Matrix) -> Matrix:
    return reduce(operator.add, matrices)


def _narrow(dtype: np.dtype[Any], matrix: Matrix) -> Matrix:
    check_fit(matrix.data, dtype)
    return matrix.astype(dtype, copy=False)


@sizeof.register(TermCounts)
def _size_of_counts(counts: TermCounts) -> int:
    """Dask places tasks, and spills their results, by size."""
    return _BYTES_PER_TERM * len(counts.terms)
