"""What a config without a [hucrf] section means. Those of version 0.1 have none."""

from typing import Any

from ..sections import LABELS

GAUSSIAN_V = 0.01  # under --vars.pretrain gaussian


def implied_section(algorithm: str | None) -> dict[str, Any]:
    """The perceptron brought the paper's clustering and pre-training with it."""
    if algorithm != "perceptron":
        return {}
    senses = {"max_senses": LABELS, "sense_test": "bic", "split": "all", "decay": 0}
    return {
        "teaches_itself": False,
        "cluster": {
            "n_clusters": LABELS,
            "cca": {"rank": LABELS},
            "cca-multisense": {"rank": LABELS, **senses},
        },
        "pretrain": {"transitions": True, "dropout": 0.0, "word_dropout": 0.0},
    }
