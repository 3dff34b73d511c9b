"""Runs a target under atheris: ``run.py TARGET [libFuzzer's options]``. See .ci/fuzz."""

import sys
from functools import lru_cache
from pathlib import Path

import atheris

sys.path.append(str(Path(__file__).parent.parent))

# Coverage of the Python; the kernels' comes from the compiler.
with atheris.instrument_imports(include=["fastvec"]):
    from targets import TARGETS

    from fastvec._estimator import planning
    from fastvec._tokens import character_rules

# Building an alphabet takes longer than a run, and the targets use more than are usually kept.
planning.character_table_for = character_rules.character_table_for = lru_cache(256)(
    character_rules.CharacterTable
)

name, *options = sys.argv[1:]
target, seeds = TARGETS[name]
corpus = Path("build/fuzz/corpus", name)
corpus.mkdir(parents=True, exist_ok=True)
for number, seed in enumerate(seeds()):
    (corpus / f"seed{number}").write_bytes(seed)
atheris.Setup([sys.argv[0], str(corpus), f"-artifact_prefix=build/fuzz/{name}-", *options], target)
atheris.Fuzz()
