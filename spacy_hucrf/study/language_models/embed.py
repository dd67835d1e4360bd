"""The language-model step: shards in, a folder of word vectors out."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ...base import progress
from ...base.errors import HucrfError
from ...base.outputs import check_replaceable
from ...clusters.lexicon import Lexicon
from ...clusters.settings import EmbedSettings
from ...corpus.shards import Shards
from .bilinear import Bilinear, Softmax
from .blocks import BLOCK_TOKENS, Rows, blocks
from .folder import MODEL, OTHER_FILES, write_folder
from .ranking import Ranking
from .senses import SENSE_LAYERS
from .trees import Tree

RATE, RATE_WIDTH = 0.2, 50  # wider vectors take smaller steps
MAX_SOFTMAX_WORDS = 50_000
HELD_OUT_SHARE, MAX_HELD_OUT = 0.05, 100_000
EPOCHS, MAX_REREAD = (1, 2, 4, 8), 5_000_000  # the passes to try, within that many tokens
MIN_UPDATES = 2_000  # a small text is read in smaller blocks


class Text:
    """The shards as lexicon rows. The first lines are held out; lines are in random order."""

    def __init__(self, shards: Shards, settings: EmbedSettings) -> None:
        self.shards = shards
        self.lexicon = Lexicon.build(
            shards.words, shards.counts, settings.min_count, settings.max_words
        )
        n_ids = int(shards.counts.sum())
        first = self.lexicon.row_of[shards.ids(0)]
        wanted = int(min(HELD_OUT_SHARE * n_ids, MAX_HELD_OUT, len(first) - 1))
        self.held_out = first[: wanted + 1 + (first[wanted:] == 0).argmax()]
        self.n_tokens = min(n_ids - len(self.held_out), settings.max_tokens or n_ids)
        if len(self.lexicon.words) < 2 or self.n_tokens == 0:
            raise HucrfError(
                f"{shards.path} has too little text for a language model: it needs two lines, and "
                f"two words that occur {settings.min_count} times. Give more, or lower --min-count."
            )
        if settings.model == "lbl" and len(self.lexicon.words) > MAX_SOFTMAX_WORDS:
            raise HucrfError(
                "--model lbl scores every word at every token. Give it --max-words of at most "
                f"{MAX_SOFTMAX_WORDS:,}, such as 10000, or use --model hlbl."
            )
        # Of the training part alone, with one added so that no word is impossible.
        self.counts = np.ones(len(self.lexicon), np.int64)
        for rows in self.training():
            self.counts += np.bincount(rows, minlength=len(self.counts))

    def training(self) -> Iterator[np.ndarray]:
        left = self.n_tokens
        for i in range(len(self.shards)):
            ids = self.shards.ids(i)[0 if i else len(self.held_out) :][:left]
            yield self.lexicon.row_of[ids]
            if not (left := left - len(ids)):
                return


def build(settings: EmbedSettings, counts: np.ndarray) -> Ranking | Bilinear:
    rng, width = np.random.default_rng(settings.seed), settings.width
    if settings.model == "cw":
        return Ranking(counts, width, rng)
    words = Rows(rng.normal(0, 0.03, (len(counts), width)))
    flat = settings.model == "lbl"
    output = Softmax(words, counts) if flat else Tree(settings.tree, counts, width, rng)
    return Bilinear(words, SENSE_LAYERS[settings.senses](width, rng), output, rng)


def train(model: Ranking | Bilinear, text: Text, epochs: int) -> None:
    total = epochs * text.n_tokens
    rate = RATE * min(1, RATE_WIDTH / model.words.values.shape[1])
    size = int(np.clip(total // MIN_UPDATES, 32, BLOCK_TOKENS))
    n_blocks = epochs * sum(-(-len(rows) // size) for rows in text.training())
    stream = (block for _ in range(epochs) for x in text.training() for block in blocks(x, size))
    for done, block in enumerate(progress.track(stream, "Training the language model", n_blocks)):
        # The rate falls at the end, which takes the noise out of the frequent words' vectors.
        model.learn(block, rate * min(1, 2 * (1 - done / n_blocks)))
        if isinstance(model.output, Tree):
            model.output.reach((done + 1) / n_blocks)


def judge(model: Ranking | Bilinear, text: Text) -> dict[str, float]:
    """Figures on the held-out lines."""
    losses = np.concatenate([model.learn(block, 0) for block in blocks(text.held_out)])
    if isinstance(model, Ranking):  # A loss under 1 means that the real window scored higher.
        return {"ranked_right": float(np.mean(losses < 1))}
    unigram = np.log(text.counts.sum() / text.counts[text.held_out])
    figures = {"perplexity": np.exp(losses.mean()), "unigram_perplexity": np.exp(unigram.mean())}
    if isinstance(model.output, Tree):
        figures["mean_depth"] = (model.output.paths[text.held_out] >= 0).sum(axis=1).mean()
    return {name: float(value) for name, value in figures.items()}


class Run(NamedTuple):
    model: Ranking | Bilinear
    figures: dict[str, float]
    epochs: int
    seconds: float

    @property
    def merit(self) -> float:
        return self.figures.get("ranked_right", 0) - self.figures.get("perplexity", 0)


def best_run(text: Text, settings: EmbedSettings) -> Run:
    """Unless the passes are set, start over with twice as many while the held-out lines gain."""

    def run(epochs: int) -> Run:
        start = time.perf_counter()
        model = build(settings, text.counts)
        train(model, text, epochs)
        seconds = time.perf_counter() - start
        return Run(model, judge(model, text), epochs, seconds)

    best = run(settings.epochs or EPOCHS[0])
    for epochs in () if settings.epochs else EPOCHS[1:]:
        if epochs * text.n_tokens > MAX_REREAD or (longer := run(epochs)).merit <= best.merit:
            break
        best = longer
    return best


def embed(shards: Path, out: Path, settings: EmbedSettings | None = None) -> dict[str, float]:
    """Train a language model, write its vectors to the folder `out`, and return its figures."""
    settings, out = settings or EmbedSettings(), out.resolve()
    check_replaceable(out, MODEL, OTHER_FILES)
    text = Text(Shards(shards), settings)
    with threadpool_limits(1):  # Blocks are too small to share, and one seed gives one result.
        model, figures, epochs, seconds = best_run(text, settings)
    senses = model.senses.weights if isinstance(model, Bilinear) else {}
    write_folder(out, text.shards, text.lexicon, model.words, senses, settings, figures)
    return figures | {"words_a_second": epochs * text.n_tokens / seconds, "seconds": seconds}


def describe(figures: dict[str, float]) -> str:
    quality = "Held-out perplexity {perplexity:.1f} (unigram: {unigram_perplexity:.1f})"
    if "ranked_right" in figures:
        quality = "Held-out windows ranked above a corrupt one: {ranked_right:.1%} (chance: 50%)"
    line = (quality + ", at {words_a_second:,.0f} words/s.").format(**figures)
    if figures.get("perplexity", 0) > figures.get("unigram_perplexity", 0):
        line += " That is worse than the unigram: use more text, or a lower --width or --epochs."
    return line


def embed_and_tell(shards: Path, out: Path, settings: EmbedSettings) -> None:
    progress.say(f"Wrote {out}. {describe(embed(shards, out, settings))}")
