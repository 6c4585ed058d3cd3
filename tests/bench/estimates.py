"""Reranking WMT23's systems by quality estimates, beside scikit-learn's pairwise logistic regression."""

import subprocess
import sys

import numpy as np
import pandas

import mert
from tests.support import ROOT

PAIRS, FOLDS, SHUFFLES, FEW, DRAWS = ("en-de", "zh-en"), 5, 4, 30, 40


def candidates(task, pair, folder):
    """Returns the recipe's list, and each sentence's document."""
    script = ROOT / "examples" / "quality-estimation" / "candidates.py"
    subprocess.run([sys.executable, script, task, pair], cwd=folder, check=True)
    documents = (folder / f"{pair}.docs").read_text().splitlines()
    return pandas.read_json(folder / f"{pair}.jsonl", lines=True), np.array(documents)


def by_sentence(frame):
    """Returns the estimates as an array (sentences, systems, estimators), and the MQM scores."""
    estimates = frame.drop(columns=["id", "text", "mqm"]).to_numpy()
    return estimates.reshape(frame.id.nunique(), -1, estimates.shape[1]), frame.mqm.to_numpy().reshape(
        frame.id.nunique(), -1
    )


def chosen(frame, weights):
    estimates, mqm = by_sentence(frame)
    return mqm[np.arange(len(mqm)), (estimates @ weights).argmax(axis=1)]


def by_best_estimator(tuning, test):
    alone = np.eye(by_sentence(tuning)[0].shape[2])
    return chosen(test, max(alone, key=lambda weights: chosen(tuning, weights).mean()))


def by_logistic_regression(tuning, test):
    from sklearn.linear_model import LogisticRegression

    estimates, mqm = by_sentence(tuning)
    first, second = np.nonzero(~np.eye(mqm.shape[1], dtype=bool))
    differs = mqm[:, first] != mqm[:, second]
    differences = (estimates[:, first] - estimates[:, second])[differs]
    scales = differences.std(axis=0)
    model = LogisticRegression(fit_intercept=False, max_iter=1000)
    model.fit(differences / scales, (mqm[:, first] > mqm[:, second])[differs])
    return chosen(test, model.coef_[0] / scales)


def by_default(tuning, test):
    tuning = tuning.assign(id=pandas.factorize(tuning.id)[0])
    result = mert.tune(tuning, metric="EXTERNAL", scores="mqm", folds=0, threads=1)
    rows = test.reset_index(drop=True)
    best = mert.rerank(rows.assign(id=pandas.factorize(rows.id)[0], text=rows.index.astype(str)), result)
    return rows.mqm.to_numpy()[list(map(int, best))]


def gains(frame, is_tuning):
    """Returns each method's gain over the best estimator, for each of the other sentences."""
    tuning, test = frame[is_tuning[frame.id]], frame[~is_tuning[frame.id]]
    baseline = by_best_estimator(tuning, test)
    return np.array([method(tuning, test) - baseline for method in (by_logistic_regression, by_default)])


def print_table(task, folder):
    print("| tuned on | logistic regression | `multimert tune` |\n|---|--:|--:|")
    for pair in PAIRS:
        frame, documents = candidates(task, pair, folder)
        random = np.random.default_rng(1)
        held_out = []
        for _ in range(SHUFFLES):
            for fold in np.array_split(random.permutation(np.unique(documents)), FOLDS):
                held_out.append(gains(frame, ~np.isin(documents, fold)))
        cells = (f"{mean:+.2f}" for mean in np.hstack(held_out).mean(axis=1))
        print(f"| {pair}, four fifths of the documents | {' | '.join(cells)} |", flush=True)
        draws = np.array([gains(frame, random.permutation(len(documents)) < FEW).mean(axis=1) for _ in range(DRAWS)])
        cells = (f"{of_method.mean():+.2f} ({of_method.min():+.2f})" for of_method in draws.T)
        print(f"| {pair}, {FEW} sentences | {' | '.join(cells)} |", flush=True)
