import sys

from bench import command, runner, scale
from bench.scale import awkward, cluster, interrupt, loading, stream

TABLES = {
    "stream": stream.WORKLOADS,
    "commands": command.WORKLOADS,
    "dask": cluster.WORKLOADS,
    "loading": loading.WORKLOADS,
    "awkward": awkward.WORKLOADS,
    "interrupt": interrupt.WORKLOADS,
}

sys.exit(runner.main(scale.__doc__, TABLES))
