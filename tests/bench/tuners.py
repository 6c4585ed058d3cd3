"""Each optimiser's gain on unseen sentences, over random splits of five development sets."""

from dataclasses import replace
from itertools import product

import numpy as np

import mert
from mert.optimize.base import evaluate
from mert.optimize.registry import OPTIMISERS
from mert.tuning.pipeline import tune
from mert.tuning.pool_builder import ScoredLists
from tests.support import EXAMPLE

SIZES, DRAWS = (60, 250, 1000), 8


def development_pools(wmt11, librispeech):
    """Returns each task's pool and specification."""

    def of_wmt(name, metric):
        references = mert.read_references(wmt11 / f"{name.partition('.')[0]}.en")
        return mert.read_list(wmt11 / f"{name}.nbest.xz"), None, references, metric

    speech = mert.read_list(librispeech / "dev_other"), None, mert.read_references(librispeech / "dev_other.text")
    example = mert.read_list(EXAMPLE / "dev.nbest.xz"), None, mert.read_references(*sorted(EXAMPLE.glob("dev.ref*")))
    pools = {
        "untuned": mert.build_pool(*of_wmt("newstest2009.run1", "BLEU"), settings="tokenize:none"),
        "tuned": mert.build_pool(*of_wmt("newstest2010.bleu", "BLEU"), settings="tokenize:none"),
        "tuned on TER": mert.build_pool(*of_wmt("newstest2010.ter", "BLEU:1,TER:1"), settings="tokenize:none"),
        "speech": mert.build_pool(*speech, "WER", add_length=True, consensus="CER"),
        "example": mert.build_pool(*example, settings="tokenize:none"),
    }
    return {name: (pool._lists.pool, pool._spec) for name, pool in pools.items()}


def gain(pool, spec, optimiser, size, draw):
    """Returns the gain over the lists' order on the other sentences, in points of the objective."""
    order = np.random.default_rng([size, draw]).permutation(pool.sentence_count)
    tuning, test, metric = pool.take_sentences(order[:size]), pool.take_sentences(order[size:]), spec.objective.metric()
    weights = tune(
        replace(spec, optimiser=optimiser, seed=draw, folds=0), ScoredLists(tuning, tuning.first_statistics())
    ).weights
    return 100 * (evaluate(test, metric, weights).score - metric.score(test.first_totals()))


def print_table(pools):
    print("| optimiser | on 60 sentences | 250 | 1,000 | mean of all splits | worst draw |\n|---|--:|--:|--:|--:|--:|")
    for optimiser in OPTIMISERS:
        gains = {size: [] for size in SIZES}
        for (pool, spec), size, draw in product(pools.values(), SIZES, range(DRAWS)):
            if 2 * size <= pool.sentence_count:
                gains[size].append(gain(pool, spec, optimiser, size, draw))
        of_all = np.concatenate(list(gains.values()))
        figures = [*map(np.mean, gains.values()), of_all.mean(), of_all.min()]
        print(f"| `{optimiser}` | {' | '.join(f'{figure:+.2f}' for figure in figures)} |", flush=True)
