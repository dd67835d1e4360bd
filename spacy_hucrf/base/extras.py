"""Refuses work for which an optional dependency is missing."""

import importlib.util

from .errors import HucrfError

_SUBWORDS = ("huggingface_hub", "safetensors", "tokenizers")
_EXTRAS = {
    "subwords": _SUBWORDS,
    "teacher": (*_SUBWORDS, "torch", "transformers"),
    "label": ("fastapi", "uvicorn"),
}


def require(extra: str, name: str) -> None:
    if missing := [module for module in _EXTRAS[extra] if not importlib.util.find_spec(module)]:
        raise HucrfError(
            f"{name} needs the extra [{extra}], and {', '.join(missing)} cannot be imported. In "
            f"a checkout, run `./run install {extra}`. Elsewhere, `pip install "
            f"{' '.join(_EXTRAS[extra])}`."
        )
