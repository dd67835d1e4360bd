"""Loads and runs a transformer. Only this and arithmetic.py import torch."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open

from ...base.batches import batched
from ...base.errors import HucrfError, warn
from .arithmetic import BFLOAT16, FLOAT32, INT8, fastest, use_bytes
from .model import WEIGHTS, WEIGHTS_INDEX, HubModel
from .windows import Window

try:
    import transformers
except ImportError as error:  # as when it refuses the version of tokenizers
    raise HucrfError(
        "A transformer needs the library transformers, which cannot be imported. Let `pip install "
        f"transformers` choose the versions of what it uses. ({error})"
    ) from None

_CPU = torch.device("cpu")
_CPU_PIECES, _GPU_PIECES = 600, 16_000  # in a batch
_PROBE_PIECES = 128


class Network:
    """layers: the numbers of those to read, from 1. With none, it is read as a token classifier.

    Layers above the last that is read are not loaded. Their weights are rounded to bfloat16, so
    that a saved copy has half the size, and every machine has the same ones.
    """

    def __init__(self, model: HubModel, layers: Sequence[int] = ()) -> None:
        self._layers, self._source = layers, model
        self.module = _load(model, max(layers, default=0)).eval()
        self._pad = max(getattr(self.module.config, "pad_token_id", None) or 0, 0)
        self.width: int = self.module.config.hidden_size
        self._device: torch.device | None = None

    def _move(self, device: torch.device) -> None:
        narrow = (BFLOAT16, INT8) if device == _CPU else (BFLOAT16,)
        dtype = fastest(device, *narrow) if self._layers else FLOAT32
        self.module.to(device, FLOAT32 if dtype == INT8 else dtype)
        self._device, self._pieces = device, _CPU_PIECES if device == _CPU else _GPU_PIECES
        if dtype == INT8:
            use_bytes(self.module, self._probe)

    def _probe(self) -> torch.Tensor:
        """The output for pieces from all over the vocabulary, whatever its languages."""
        config = self.module.config
        n = min(_PROBE_PIECES, getattr(config, "max_position_embeddings", 512) // 2)
        ids = torch.linspace(0, config.vocab_size - 1, n).long()[None]
        return self._output({"input_ids": ids, "attention_mask": torch.ones_like(ids)})[0]

    def run(self, windows: Iterable[Window]) -> Iterator[tuple[Window, np.ndarray]]:
        """Each window, the longest first, with a row for each of its pieces."""
        left = sorted(windows, key=lambda window: -len(window.pieces))
        while left:
            batch = left[:1]
            try:
                if self._device is None:
                    self._move(torch.accelerator.current_accelerator(check_available=True) or _CPU)
                batch = next(batched(left, lambda _: len(left[0].pieces), self._pieces))
                rows = self._forward(batch)
            except RuntimeError as error:
                if "out of memory" not in str(error).lower():
                    raise
                self._make_room(len(batch) * len(left[0].pieces) // 2 if batch[1:] else 0)
                continue
            del left[: len(batch)]
            yield from zip(batch, rows, strict=True)

    def _make_room(self, pieces: int) -> None:
        """Go on with batches of so many pieces or, if that is none, on the CPU."""
        if pieces:
            self._pieces = pieces
        elif self._device == _CPU:
            raise HucrfError(
                f"There is not enough memory for {self._source}. Choose a smaller one."
            )
        else:
            warn(f"The GPU has not enough memory for {self._source}, so it runs on the CPU.")
            self._move(_CPU)

    @torch.inference_mode()
    def _forward(self, batch: list[Window]) -> np.ndarray:
        inputs = {name: x.to(self._device) for name, x in padded(batch, self._pad).items()}
        return self._output(inputs).float().cpu().numpy()

    def _output(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        output = self.module(**inputs, output_hidden_states=bool(self._layers))
        return torch.cat([output.hidden_states[i] for i in self._layers] or [output.logits], dim=-1)

    def save(self, folder: Path) -> None:
        """The weights and their config. The next run moves them back to where they were."""
        self.module.to(_CPU, torch.bfloat16).save_pretrained(folder)
        self._device = None


def padded(batch: list[Window], pad: int) -> dict[str, torch.Tensor]:
    ids = torch.full((len(batch), max(len(window.pieces) for window in batch)), pad)
    mask = torch.zeros_like(ids)
    for row, window in enumerate(batch):
        ids[row, : len(window.pieces)] = torch.tensor(window.pieces)
        mask[row, : len(window.pieces)] = 1
    return {"input_ids": ids, "attention_mask": mask}


def checked_config(model: HubModel) -> Any:
    """Refuses a model for all that can be seen without loading it."""
    for file in set(model.read_json(WEIGHTS_INDEX).get("weight_map", {}).values()) or [WEIGHTS]:
        try:
            safe_open(model.folder / file, "pt")
        except (SafetensorError, OSError) as error:
            raise HucrfError(
                f"Cannot read {model.folder / file}: {error}. Download or save the model again. "
                "In a git clone, run `git lfs pull`."
            ) from None
    kind = str(model.read_json("config.json").get("model_type"))
    taggers = transformers.AutoModelForTokenClassification._model_mapping
    if kind not in transformers.CONFIG_MAPPING or transformers.CONFIG_MAPPING[kind] not in taggers:
        raise HucrfError(
            f"{model} is of the type {kind!r}, which transformers cannot run to tag tokens, and a "
            "model's own code is never run. Choose an encoder such as hf:FacebookAI/roberta-base."
        )
    return transformers.AutoConfig.from_pretrained(model.folder, trust_remote_code=False)


def _load(model: HubModel, depth: int) -> Any:
    """depth: the number of layers to keep, or 0 for a whole token classifier"""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = checked_config(model)
    loader: Any = transformers.AutoModelForTokenClassification
    if depth:
        for name, value in list(vars(config).items()):  # some settings have a value for each layer
            if isinstance(value, list) and len(value) == config.num_hidden_layers:
                setattr(config, name, value[:depth])
        config.num_hidden_layers, loader = depth, transformers.AutoModelForTextEncoding
        if type(config) not in loader._model_mapping:
            loader = transformers.AutoModel
    try:
        module, found = loader.from_pretrained(
            model.folder,
            config=config,
            use_safetensors=True,
            trust_remote_code=False,
            dtype=torch.bfloat16 if depth else torch.float32,
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
    except (OSError, ValueError, RuntimeError, SafetensorError) as error:
        raise HucrfError(f"Cannot load {model}: {error}\nDownload or save it again.") from None
    # Version 4 of transformers lists names, and version 5 each name with its shapes.
    misshapen = [key if isinstance(key, str) else key[0] for key in found["mismatched_keys"]]
    # transformers has filled these with noise. Only a text's class would need the pooler.
    if lacking := [x for x in sorted([*found["missing_keys"], *misshapen]) if "pooler" not in x]:
        raise HucrfError(
            f"{model} lacks the weights {lacking[0]} in the shape that its config gives. Download "
            "or save it again, or choose another model."
        )
    return module
