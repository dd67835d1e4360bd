"""What pre-training takes from the tagger's config, so that the two cannot disagree."""

from pathlib import Path
from typing import Any, NamedTuple

from ...base.configs import read_config
from ...base.errors import HucrfError
from ...model.features.templates import Template, parse_templates
from ...model.settings import DEFAULT_HIDDEN, HIDDEN, TrainerSettings
from ...model.targets import ENTS, target_named


class TaggerConfig(NamedTuple):
    templates: list[Template]
    patterns: dict[str, str]
    hidden: int = DEFAULT_HIDDEN
    trainer: dict[str, Any] = {}  # never changed in place
    code: Path | None = None  # a file that registers word attributes


def read_tagger_config(path: Path, component: str = "", code: Path | None = None) -> TaggerConfig:
    components = read_config(path).get("components", {})
    ours = [name for name, block in components.items() if block.get("factory") == "hucrf_tagger"]
    if len(ours) == 1:
        component = component or ours[0]
    if component not in ours:
        raise HucrfError(
            f'{path} needs a component with factory = "hucrf_tagger", and --component must name '
            f"one if there are several. It has: {', '.join(ours) or 'none'}."
        )
    block = components[component]
    default = target_named(block.get("target", ENTS), "`target`").templates
    HIDDEN.check("`hidden`", hidden := block.get("hidden", DEFAULT_HIDDEN))
    TrainerSettings.from_config(trainer := dict(block.get("trainer", {})))
    return TaggerConfig(
        parse_templates(block.get("templates") or [default]),
        dict(block.get("patterns", {})),
        hidden,
        trainer,
        code and code.absolute(),
    )
