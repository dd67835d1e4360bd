"""The transformer peer: an encoder, fine-tuned on the same labels, and given the same passages."""

import random
from collections.abc import Callable

import numpy as np
import torch
import transformers
from bench import Bench, evaluate
from spacy.tokens import Doc

from spacy_hucrf._decode import Chain, Moves
from spacy_hucrf.base.batches import batched
from spacy_hucrf.corpus.labelled.report import label_counts
from spacy_hucrf.model.hub.arithmetic import BFLOAT16, fastest
from spacy_hucrf.model.hub.model import find_model
from spacy_hucrf.model.hub.network import padded
from spacy_hucrf.model.hub.windows import Window, Windows
from spacy_hucrf.model.scheme import Scheme
from spacy_hucrf.model.targets import ENTS
from spacy_hucrf.pipeline.frozen import passages

RATE, WARM_UP, BATCH_PIECES = 7e-5, 0.1, 300
STEPS, MIN_EPOCHS, MAX_EPOCHS = 330, 3, 25  # as many epochs as give these steps


class Tuned:
    def __init__(self, name: str, labels: list[str]) -> None:
        torch.manual_seed(0)
        model, self._scheme = find_model(name, "teacher"), Scheme(labels, spans=True)
        self._classes = ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]
        self._windows = Windows(model)
        self._network = transformers.AutoModelForTokenClassification.from_pretrained(
            model.folder, num_labels=len(self._classes), dtype=torch.float32
        )

    def _windows_of(self, docs: list[Doc]) -> list[Window]:
        windows, first = [], 0
        for doc in docs:
            for keys, spell in passages(doc):
                windows += self._windows.of(spell(keys.tolist()), first)
                first += len(keys)
        return windows

    def _logits(self, batch: list[Window]) -> torch.Tensor:
        """A row for each word, from its first piece."""
        with torch.autocast("cpu", enabled=fastest(torch.device("cpu"), BFLOAT16) == BFLOAT16):
            logits = self._network(**padded(batch, self._network.config.pad_token_id)).logits
        return torch.cat([logits[row, x.edges[:-1]] for row, x in enumerate(batch)]).float()

    def fit(self, docs: list[Doc]) -> "Tuned":
        classes = torch.tensor([self._classes.index(x) for doc in docs for x in ENTS.read(doc)])
        windows, rng = self._windows_of(docs), random.Random(0)

        def epoch() -> list[list[Window]]:
            """Windows of about one length share a batch, so that little time goes on padding."""
            alike = sorted(windows, key=lambda window: _size(window) * rng.uniform(1, 1.5))
            batches = list(batched(alike, _size, BATCH_PIECES))
            return rng.sample(batches, len(batches))

        epochs = min(max(round(STEPS / len(epoch())), MIN_EPOCHS), MAX_EPOCHS)
        plan = [batch for _ in range(epochs) for batch in epoch()]
        # Most words never occur in the labelled text, and must stay comparable with those that do.
        self._network.train().get_input_embeddings().requires_grad_(False)
        weights = [weight for weight in self._network.parameters() if weight.requires_grad]
        optimizer = torch.optim.AdamW(weights, RATE, fused=True)
        for step, batch in enumerate(plan):
            done = (step + 0.5) / len(plan)
            optimizer.param_groups[0]["lr"] = RATE * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            wanted = classes[[word for window in batch for word in window.words]]
            torch.nn.functional.cross_entropy(self._logits(batch), wanted).backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            optimizer.zero_grad()
        return self

    @torch.inference_mode()
    def tag(self, docs: list[Doc]) -> list[Doc]:
        """With the best tags in which every I continues an entity."""
        self._network.eval()
        scheme, tags = self._scheme, np.full(sum(map(len, docs)), "O", object)
        class_of = 2 * scheme.label_of + 2 - scheme.opens  # B for B and U, and I for I and L
        chain = Chain(Moves(*(np.zeros(x.shape, np.float32) for x in scheme.legal)), scheme.legal)
        for batch in batched(sorted(self._windows_of(docs), key=_size), _size, 1500):
            scores = self._logits(batch).numpy()
            emissions = scheme.mask_rows(np.ones((len(scores), scheme.K), bool))
            emissions[:, : scheme.K] = scores[:, class_of]
            bounds = np.cumsum([0, *(len(window.words) for window in batch)], dtype=np.int32)
            found = np.array(self._classes, object)[class_of[chain.viterbi(emissions, bounds)]]
            tags[[word for window in batch for word in window.words]] = found
        return list(map(ENTS.write, docs, np.split(tags, np.cumsum(list(map(len, docs)))[:-1])))


def _size(window: Window) -> int:
    return len(window.pieces)


def _untrained(bench: Bench, corpus: str, model: str) -> Tuned:
    return Tuned(model, sorted(label_counts(bench.docs(corpus, "train"), ENTS)))


def scores(bench: Bench, corpus: str, model: str) -> dict[str, float]:
    tuned = _untrained(bench, corpus, model).fit(bench.docs(corpus, "train"))
    return evaluate(bench, corpus, tuned.tag)


def tagger(bench: Bench, corpus: str, model: str) -> Callable[[list], list]:
    """Labels Docs on one thread. Its speed does not depend on its training, so it has none."""
    torch.set_num_threads(1)
    return _untrained(bench, corpus, model).tag
