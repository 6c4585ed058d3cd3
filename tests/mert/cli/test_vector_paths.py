import os
import subprocess

import pytest

from extractor.native.buffer import uses_vector_path
from tests.support import BIN, EXAMPLE, listed


@pytest.mark.skipif(not uses_vector_path(), reason="needs a processor with AVX2")
def test_the_plain_path_gives_the_same_statistics_and_weights(tmp_path):
    extract = ["-s", "BLEU,TER", "-r", listed(*sorted(EXAMPLE.glob("dev.ref*"))), "-n", EXAMPLE / "dev.nbest.xz"]
    results = []
    for name, setting in [("vectors", {}), ("plain", {"MULTIMERT_PLAIN": "1"})]:
        (folder := tmp_path / name).mkdir()
        environment = {key: value for key, value in os.environ.items() if key != "MULTIMERT_PLAIN"} | setting
        for command, *words in [["extractor", *extract], ["mert", "-r1", "-n5", "-m2", "-i", EXAMPLE / "init.opt"]]:
            subprocess.run([BIN / command, *words], cwd=folder, env=environment, check=True, capture_output=True)
        results.append([(folder / file).read_bytes() for file in ("statscore.data", "weights.txt")])
    assert results[0] == results[1]
