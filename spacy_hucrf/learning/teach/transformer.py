"""A Hugging Face model as a teacher: a token classifier, or an encoder that is made into one."""

from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError, safe_open
from spacy.tokens import Doc

from ..._decode import Chain, Moves
from ...base import folders
from ...base.errors import HucrfError
from ...model.hub.model import WEIGHTS, WEIGHTS_INDEX, HubModel
from ...model.hub.tokenizer import read_tokenizer
from ...model.scheme import Scheme
from ...model.targets import Tags
from .finetune import UNKNOWN, fine_tune
from .labels import GAP, parts_of
from .settings import TeachSettings
from .teacher import Teacher
from .windows import WINDOW, Window, Windows, batched

_BATCH_PIECES = {"cpu": 1000, "gpu": 8000}
_LOADER = transformers.AutoModelForTokenClassification


class TransformerTeacher(Teacher):
    def __init__(self, model: HubModel, train: list[Doc], settings: TeachSettings) -> None:
        self.name, self.target, self.credit = str(model), settings.target, model.credit
        self._model, self._train, self._seed = model, train, settings.seed
        self._config = _read_config(model)
        _check_weights(model)
        n_embeddings = getattr(self._config, "vocab_size", None)
        tokenizer, splitter = read_tokenizer(model, n_embeddings)
        if n_embeddings and max(chain([0], *splitter.frame())) >= n_embeddings:
            raise HucrfError(
                f"{model} has no embedding for a special piece that its tokenizer puts around "
                "every text. Save the model and its own tokenizer to one folder."
            )
        self._windows = Windows(splitter, model.read_json("config.json"))
        heads = self._config.architectures or ()
        self._trained = any(head.endswith("ForTokenClassification") for head in heads)
        identity: list[Any] = [model.fingerprint, tokenizer, self.target]
        if self._trained:
            names = self._config.id2label
            self._classes = self.classes = [str(names[i]) for i in range(len(names))]
            found = {label for _, label in parts_of(self._classes).values()}
            self.labels = found if self.target.spans else set(self._classes)
        else:
            self._gold = [tag for doc in train for tag in self.target.read(doc)]
            self.labels = self.target.labels_in(self._gold)
            labels = sorted(self.labels)
            spans = ["O", *(f"{prefix}-{label}" for label in labels for prefix in "BI")]
            self._classes = spans if self.target.spans else labels
            self._config.id2label = dict(enumerate(self._classes))
            self._config.label2id = {name: i for i, name in enumerate(self._classes)}
            identity += [self._seed, self._gold, [doc.text for doc in train]]
        self.fingerprint = folders.digest_of(identity)

    def prepare(self, folder: Path) -> None:
        torch.manual_seed(self._seed)
        device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        network = self._load().to(device)
        if not self._trained:
            numbers = self._config.label2id
            classes = torch.tensor([numbers.get(tag, UNKNOWN) for tag in self._gold])
            docs = self._windows.of_sentences(self._train)
            checkpoint = folder / "tuned.safetensors"
            fine_tune(network, self._windows, docs, classes, checkpoint, self._seed)
        self._on_cpu = device.type == "cpu"
        self._network = network.eval()  # 8-bit layers would save a quarter of the time, for 1 F1

    def _load(self) -> Any:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            network, found = _LOADER.from_pretrained(
                self._model.folder,
                config=self._config,
                use_safetensors=True,
                trust_remote_code=False,
                dtype=torch.float32,
                ignore_mismatched_sizes=True,  # as in a head for another task
                output_loading_info=True,
            )
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise HucrfError(
                f"Cannot load {self.name}: {error}\nDownload or save it again."
            ) from None
        # Version 4 of transformers lists names, and version 5 each name with its shapes.
        misshapen = [key if isinstance(key, str) else key[0] for key in found["mismatched_keys"]]
        lacking = [
            key
            for key in sorted([*found["missing_keys"], *misshapen])
            if self._trained or key.startswith(f"{network.base_model_prefix}.")
        ]
        if lacking:  # transformers has filled them with noise
            raise HucrfError(
                f"{self.name} lacks the weights {lacking[0]} in the shape that its config gives. "
                "Download or save it again, or choose another model."
            )
        return network

    def label(self, docs: list[Doc]) -> list[Tags]:
        # A model that was tuned here has learned to read several sentences at once.
        size = 0 if self._trained else WINDOW
        parts = self._windows.of_sentences(docs)
        windows = [window for own in parts for window in self._windows.packed(own, size)]
        windows.sort(key=lambda window: len(window.pieces))
        tags: Tags = [GAP if self.target.spans else None] * sum(map(len, docs))
        with torch.inference_mode():
            for batch in batched(windows, _BATCH_PIECES["cpu" if self._on_cpu else "gpu"]):
                scores = self._windows.logits(self._network, batch).float().cpu().numpy()
                tokens = [token for window in batch for token in window.tokens]
                for token, number in zip(tokens, self._decode(scores, batch).tolist(), strict=True):
                    tags[token] = self._classes[number]
        ends = np.cumsum([len(doc) for doc in docs]).tolist()
        return [tags[end - len(doc) : end] for doc, end in zip(docs, ends, strict=True)]

    def _decode(self, scores: np.ndarray, batch: list[Window]) -> np.ndarray:
        """The best classes; in our own IOB2, the best in which every I continues an entity."""
        if self._trained or not self.target.spans:
            return scores.argmax(axis=1)
        scheme = Scheme(self._classes[1::2], spans=True)
        class_of = 2 * scheme.label_of + 2 - scheme.opens  # B for B and U, and I for I and L
        zeros = Moves(*(np.zeros(moves.shape, np.float32) for moves in scheme.legal))
        emissions = scheme.mask_rows(np.ones((len(scores), scheme.K), bool))
        emissions[:, : scheme.K] = scores[:, class_of]
        bounds = np.cumsum([0, *(len(window.tokens) for window in batch)], dtype=np.int32)
        return class_of[Chain(zeros, scheme.legal).viterbi(emissions, bounds)]


def _check_weights(model: HubModel) -> None:
    """What can be seen without loading them."""
    for file in set(model.read_json(WEIGHTS_INDEX).get("weight_map", {}).values()) or [WEIGHTS]:
        try:
            safe_open(model.folder / file, "pt")
        except (SafetensorError, OSError) as error:
            raise HucrfError(
                f"Cannot read {model.folder / file}: {error}. Download or save the model again. "
                "In a git clone, run `git lfs pull`."
            ) from None


def _read_config(model: HubModel) -> Any:
    kind = str(model.read_json("config.json").get("model_type"))
    known = kind in transformers.CONFIG_MAPPING
    if not known or transformers.CONFIG_MAPPING[kind] not in _LOADER._model_mapping:
        raise HucrfError(
            f"{model} is of the type {kind!r}, which transformers cannot run as a token "
            "classifier, and a model's own code is never run. Choose an encoder such as "
            "hf:FacebookAI/roberta-base."
        )
    return transformers.AutoConfig.from_pretrained(model.folder, trust_remote_code=False)
