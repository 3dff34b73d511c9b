"""Each fuzz target passes on its seeds, and on a mutation of each."""

import random

import pytest
from targets import TARGETS

from fastvec._runtime import simd


@pytest.mark.parametrize("name", TARGETS)
def test_seeds_and_mutations(name, request):
    request.addfinalizer(lambda: simd.use_path(simd.path_names()[-1]))
    target, seeds = TARGETS[name]
    rng = random.Random(0)
    for seed in seeds():
        target(seed)
        place = rng.randrange(len(seed))
        target(seed[:place] + rng.randbytes(1) + seed[place + 1 :])
