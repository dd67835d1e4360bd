"""The steps `clusters` and `pretrain`."""

from functools import partial

from ...base import progress
from ...base.errors import advising
from ...base.registry import registered
from ...clusters.settings import EmbedSettings
from ...corpus.shards import INDEX
from ...learning.stages import Stages
from ..prepare.data import own_text, withheld
from ..settings import Settings
from ..variables import STARTER

_MORE_TEXT = "In the workflow, give more text with --vars.raw"


def clusters(s: Settings) -> None:
    """Tokenise the raw text and cluster its words"""
    if not s.method:
        progress.say("Nothing to do: --vars.pretrain none uses no clusters.")
        return
    if not s.raw and s.corpus != STARTER:
        progress.say(
            "There is no --vars.raw, so only the training text is clustered, and that teaches "
            "nothing about new words. Millions of words of unlabeled text from your domain help "
            "most when labelled data is scarce."
        )
    own = own_text(s)
    _stages(s).tokenize([*own, *s.raw_text], s.raw_encoding, withheld(s, own))
    vectors = s.vectors if s.method == "vectors" else ""
    if s.language_model:
        settings, vectors = EmbedSettings(s.vectors, seed=s.seed), str(s.embedding)
        embed = partial(registered("embed"), s.shards, s.embedding, settings)
        inputs = [s.shards / INDEX]
        with advising(f"{_MORE_TEXT}, or leave --vars.vectors out."):
            s.stamps.run("embed", embed, values=settings, inputs=inputs, outputs=[s.embedding])
    with advising(f"{_MORE_TEXT}, or do without clusters: --vars.pretrain none."):
        _stages(s).cluster(s.target.n_tags(len(s.summary.labels)), s.method, vectors)


def pretrain(s: Settings) -> None:
    """Learn the feature weights from the clustered text"""
    if not s.objective:
        progress.say(f"Nothing to do: --vars.pretrain {s.pretrain} does not pre-train.")
        return
    rows = {"max_rows": s.max_rows} if s.max_rows else {}
    _stages(s).pretrain(objective=s.objective, **rows)


def _stages(s: Settings) -> Stages:
    files = s.config, s.shards, s.clusters, s.theta
    return Stages(*files, s.seed, s.code_file, s.workers, s.scheduler, s.stamps)
