"""The steps of project.yml, in their order. A step's docstring is its help."""

import re
from collections.abc import Callable

from ...base.errors import HucrfError
from ...model.features.attributes import import_code
from ..settings import Settings
from .checking import check
from .pretraining import clusters, pretrain
from .reporting import report
from .shipping import evaluate, package
from .training import teach, train

# Those after `corpus`, which records the settings for them.
STEPS: dict[str, Callable[[Settings], None]] = {
    step.__name__: step
    for step in (clusters, pretrain, train, teach, check, evaluate, package, report)
}
_FLAGS = re.compile(r"--(raw|raw-encoding|lang|target|teacher-labels)(?![\w-])")


def run_step(step: Callable[[Settings], None], s: Settings) -> None:
    """An error's cure may name the flag of a command, which here is a variable."""
    try:
        import_code(s.code_file)
        step(s)
    except HucrfError as error:
        text = _FLAGS.sub(lambda flag: f"--vars.{flag[1].replace('-', '_')}", str(error))
        raise HucrfError(text) from None
