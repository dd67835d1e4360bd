"""A config's [hucrf] section: the settings of the steps before `spacy train`."""

import dataclasses
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from ..base.checks import FLAG
from ..base.configs import read_config
from ..base.errors import HucrfError
from ..clusters.settings import MAX_SENSES, METHODS, ClusterSettings
from .pretrain.settings import PretrainSettings

SECTION = "hucrf"
LABELS = "labels"  # in place of a number: as many as the training part has labels
_COUNTS = ("n_clusters", "rank", "max_senses")
_OF_A_RUN = ("seed", "paths", "vectors", "objective")  # given by flags or variables

Settings = TypeVar("Settings", ClusterSettings, PretrainSettings)


class Section:
    """Whatever it leaves out has the default of the command."""

    def __init__(self, values: Mapping[str, Any], source: Path) -> None:
        self._values, self._source = values, source
        self._check_names(SECTION, values, ("teaches_itself", "cluster", "pretrain"))
        self.teaches_itself = values.get("teaches_itself", True)
        FLAG.check(f"{source}: in [{SECTION}], teaches_itself", self.teaches_itself)

    @classmethod
    def read(cls, path: Path) -> "Section":
        return cls(read_config(path).get(SECTION, {}), path)

    def cluster(self, method: str, n_labels: int | None, **given: Any) -> ClusterSettings:
        """A subsection named after the method overrides the rest, and `given` overrides both."""
        shared = self._values.get("cluster", {})
        self._check_names(f"{SECTION}.cluster", shared, [*_names(ClusterSettings), *METHODS])
        for name in METHODS:
            own = shared.get(name, {})
            self._check_names(f"{SECTION}.cluster.{name}", own, _names(ClusterSettings))
        own = shared.get(method, {})
        values = {name: x for name, x in {**shared, **own}.items() if name not in METHODS}
        for name in _COUNTS:
            if values.get(name) == LABELS and name not in given:
                if n_labels is None:
                    raise HucrfError(
                        f'{self._source} has {name} = "{LABELS}", which only the workflow can '
                        f"count. Give the number with --{name.replace('_', '-')}."
                    )
                values[name] = max(
                    2, min(n_labels, MAX_SENSES) if name == "max_senses" else n_labels
                )
        return self._settings(ClusterSettings, "cluster", values, given)

    def pretrain(self, **given: Any) -> PretrainSettings:
        values = self._values.get("pretrain", {})
        self._check_names(f"{SECTION}.pretrain", values, _names(PretrainSettings))
        return self._settings(PretrainSettings, "pretrain", values, given)

    def _settings(
        self, kind: type[Settings], name: str, values: Mapping[str, Any], given: dict[str, Any]
    ) -> Settings:
        try:
            settings = kind(**{key: x for key, x in values.items() if key not in given})
        except HucrfError as error:
            fault = re.sub(r"^--([\w-]+)", lambda flag: flag[1].replace("-", "_"), str(error))
            raise HucrfError(f"{self._source}: in [{SECTION}.{name}], {fault}") from None
        return dataclasses.replace(settings, **given)

    def _check_names(self, section: str, values: object, known: Collection[str]) -> None:
        if not isinstance(values, Mapping):
            raise HucrfError(f"{self._source}: {section} must be a section, as in [{section}].")
        if unknown := set(values) - set(known):
            raise HucrfError(
                f"{self._source}: [{section}] has no setting {min(unknown)!r}. Use one of: "
                f"{', '.join(known)}."
            )


def _names(kind: type) -> list[str]:
    return [field.name for field in dataclasses.fields(kind) if field.name not in _OF_A_RUN]
