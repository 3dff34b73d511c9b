"""Fitting, transforming and comparing on Dask, with the results of one process."""

from fastvec._runtime.extras import import_extra

import_extra("dask", extra="dask", purpose="fastvec.dask")

from fastvec.dask.similarity import nearest  # noqa: E402
from fastvec.dask.vectorizing import fit, transform  # noqa: E402

__all__ = ["fit", "nearest", "transform"]
