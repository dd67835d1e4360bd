"""Our side of the accuracy tables: each score is one `spacy project run all`."""

import json
import math
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from typing import Any

from bench import BC5CDR, Bench, lang_of, target_of
from spacy import util

from spacy_hucrf.base.outputs import atomic
from spacy_hucrf.corpus.labelled import write_docs
from spacy_hucrf.corpus.named import CORPORA, PARTS
from spacy_hucrf.model.features.token_attributes import unannotated
from spacy_hucrf.pipeline.scoring import INTENT_WEIGHTS
from spacy_hucrf.tools.judge.scores import WITH_OVERLAP

SEEDS = (0, 1, 2)
RAW = {
    "conll2003": "raw/news",
    "ewt": "raw",
    "wnut17": "raw",
    "snips": "raw/open",
    "atis": "raw/open",
    BC5CDR: f"{BC5CDR}/raw.txt",
}
_SPACY = [sys.executable, "-m", "spacy"]


def project(bench: Bench) -> Path:
    folder = bench.work / "project"
    if not folder.exists():
        subprocess.run([*_SPACY, "hucrf", "init", folder], check=True, stdout=subprocess.DEVNULL)
    return folder


def run_name(corpus: str) -> str:
    """Runs on one corpus share a name, so the workflow makes its clusters and θ once."""
    return corpus.replace(":", "-")


def _raw_text(bench: Bench, corpus: str) -> Path | None:
    """For a sample of a corpus, that is its training part without the labels, and CoNLL's news."""
    whole, _, size = corpus.partition(":")
    if not size:
        return bench.data / RAW[whole] if whole in RAW else None
    folder = bench.work / "raw" / whole
    if not folder.exists():
        with atomic(folder) as draft:
            write_docs(map(unannotated, bench.docs(whole, "train")), draft / "train-text.spacy")
            if whole == "conll2003":
                (draft / "other").symlink_to(bench.data / RAW[whole])
    return folder


def _variables(bench: Bench, corpus: str) -> dict[str, Any]:
    if corpus in CORPORA:
        found = {"corpus": corpus, "data_dir": bench.data}
    elif corpus == BC5CDR:
        found = {"test": bench.corpus(corpus, "test")}
    else:
        found = {"corpus": "mine", "target": target_of(corpus), "lang": lang_of(corpus)}
        found |= {part: bench.corpus(corpus, part) for part in PARTS}
    found |= {"raw": raw} if (raw := _raw_text(bench, corpus)) else {}
    return found | {"name": run_name(corpus), "workers": bench.workers, "folds": 0}


def _wheel(bench: Bench, corpus: str, changes: dict[str, Any]) -> Path:
    return bench.path("wheels", corpus, changes | {"train_seed": 0})


def run_all(bench: Bench, corpus: str, **changes: Any) -> dict[str, Any]:
    folder, name = project(bench), run_name(corpus)
    given = _variables(bench, corpus) | changes
    flags = [word for key, value in given.items() for word in (f"--vars.{key}", str(value))]
    with (bench.work / f"{name}.log").open("a") as log:
        command = [*_SPACY, "project", "run", "all", folder, *flags]
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=log, stderr=log)
        seconds = time.perf_counter() - start
    metrics = json.loads((folder / "metrics" / f"{name}.json").read_bytes())
    score = target_of(corpus).score
    wheel = next((folder / "packages").glob(f"*_{name.replace('-', '_')}-*.whl"))
    if not changes["train_seed"]:  # the next run under this name replaces it
        with atomic(_wheel(bench, corpus, changes)) as draft:
            shutil.copy(wheel, draft)

    def whole(found: dict[str, Any], model: str) -> dict[str, float]:
        """On all of dev and test, as peers are scored. A run's headline leaves out near copies."""
        dev = util.load_meta(folder / "training" / name / model / "meta.json").get(
            "performance", {}
        )
        test = found.get(WITH_OVERLAP, found)
        more = {
            f"{part} {key}": 100 * own[key]
            for part, own in {"dev": dev, "test": test}.items()
            for key in INTENT_WEIGHTS
            if own.get(key) is not None
        }
        return {"dev": 100 * (dev.get(score) or math.nan), "test": 100 * test[score]} | more

    return whole(metrics, "model-best") | {
        "teacher": metrics.get("teacher") and whole(metrics["teacher"], "model-teacher"),
        "seconds": seconds,
        "teaching": metrics["teaching"],
        "wheel, MB": wheel.stat().st_size / 1e6,
    }


def scores(bench: Bench, corpus: str, seeds: tuple = SEEDS, **changes: Any) -> list[dict[str, Any]]:
    """A run for each seed of the last training. `changes` are variables of the workflow."""
    return [
        bench.cached(
            ["run all", corpus, changes, seed],
            lambda seed=seed: run_all(bench, corpus, **changes, train_seed=seed),
        )
        for seed in seeds
    ]


def packaged(bench: Bench, corpus: str, **changes: Any) -> Path:
    """The pipeline in the first seed's wheel."""
    scores(bench, corpus, SEEDS[:1], **changes)
    wheel = _wheel(bench, corpus, changes)
    folder = wheel.with_suffix(".unpacked")
    with atomic(folder) as draft, zipfile.ZipFile(wheel) as archive:
        archive.extractall(draft)
    return next(folder.glob("*/*/config.cfg")).parent
