"""fastvec's benchmarks. Run them from the root of a clone, after ``pip install -e ".[bench]"``.

python -m bench          speed; ``--help`` lists the tables and ``--list`` their workloads
python -m bench.memory   peak memory beside scikit-learn's
python -m bench.scale    streams, Dask, large models and awkward text
python -m bench.kernels  each kernel alone
python -m bench.report   the ``--json`` files of the others, as Markdown and a chart

A new speed workload is one entry in ``workloads.py``, and a new corpus one in ``corpora.py``.
"""
