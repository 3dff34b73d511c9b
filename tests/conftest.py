import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from fastvec._runtime import simd

# For `bench`, which is not installed. It goes last, so that an installed fastvec is the one tested.
sys.path.append(str(Path(__file__).parent.parent))
pytest.register_assert_rewrite("support")

# Every run tries the same examples. `--hypothesis-profile=thorough` tries many new ones.
settings.register_profile(
    "steady",
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "thorough", settings.get_profile("steady"), max_examples=1000, derandomize=False
)
settings.load_profile("steady")


@pytest.fixture(params=simd.path_names())
def vector_path(request):
    """Run the test once on each set of vector instructions that this processor has."""
    simd.use_path(request.param)
    yield request.param
    simd.use_path(simd.path_names()[-1])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """Skip a test that stems where PyStemmer is not installed: it has no wheel for Python 3.15."""
    try:
        return (yield)
    except (ImportError, AssertionError) as error:
        if "fastvec[stem]" in str(error):
            pytest.importorskip("Stemmer")
        raise
