"""The tokenizer that a model will have, for the steps that come before the model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from spacy import registry, util
from spacy.language import DEFAULT_CONFIG, Language
from thinc.api import Config

from ..base.configs import read_config
from ..base.errors import HucrfError
from ..model.features.attributes import import_code
from ..model.text.absent import AbsentTokenizer
from ..model.text.tokenizer import BLOCK, SPACYS_BLOCK, accelerated

_CALLBACKS = ("before_creation", "after_creation", "after_pipeline_creation")


@dataclass(frozen=True)
class Tokenizing:
    """config: the text of one that changes the language's tokenizer. code: a file that it needs."""

    lang: str
    config: str = ""
    code: Path | None = None

    @classmethod
    def of(
        cls,
        path: Path,
        lang: str = "",
        code: Path | None = None,
        tokenizer: dict[str, Any] | None = None,
    ) -> "Tokenizing":
        """That of a config file. lang, tokenizer: in place of its own."""
        config = DEFAULT_CONFIG.merge(read_config(path))
        nlp, initialize = config["nlp"], config["initialize"]
        nlp["lang"] = lang = lang or nlp["lang"] or ""
        nlp["tokenizer"] = block = tokenizer or nlp["tokenizer"]
        hooks = [*map(nlp.get, _CALLBACKS), initialize["before_init"], initialize["tokenizer"]]
        if (block == BLOCK or block == SPACYS_BLOCK == _own_block(lang)) and not any(hooks):
            return cls(lang)
        if not (nlp["after_pipeline_creation"] or initialize["before_init"]):
            nlp["pipeline"], nlp["disabled"], config["components"] = [], [], {}
        initialize = {name: initialize[name] for name in ("before_init", "tokenizer")}
        kept = {"nlp": nlp, "components": config["components"], "initialize": initialize}
        return cls(lang, Config(kept).to_str(), code and code.absolute())


def _own_block(lang: str) -> dict[str, Any]:
    return _language(lang).default_config["nlp"]["tokenizer"]


def _language(lang: str) -> type[Language]:
    try:
        return util.get_lang_class(lang)
    except (ImportError, AttributeError) as error:
        raise HucrfError(
            f"spaCy cannot tokenise the language {lang!r}. Give --lang a code such as en, or xx "
            f"for any language written with spaces. spaCy says: {error}"
        ) from None


def blank(lang: str | Tokenizing) -> Language:
    """A pipeline that is only for its tokenizer and its Vocab."""
    given = Tokenizing(lang) if isinstance(lang, str) else lang
    language = _language(given.lang)
    nlp = (
        _configured(given) if given.config else language.from_config({"nlp": {"tokenizer": BLOCK}})
    )
    if isinstance(nlp.tokenizer, AbsentTokenizer):
        nlp.tokenizer.strict = True
    return nlp


def _configured(given: Tokenizing) -> Language:
    """What `spacy train` does to the tokenizer before it turns to the components."""
    import_code(given.code)
    try:
        nlp = util.load_model_from_config(Config().from_str(given.config), auto_fill=True)
        names = ("before_init", "tokenizer")
        settings = registry.resolve({name: nlp.config["initialize"][name] or {} for name in names})
        if settings["before_init"]:
            settings["before_init"](nlp)
        if hasattr(nlp.tokenizer, "initialize"):
            nlp.tokenizer.initialize(lambda: [], nlp=nlp, **settings["tokenizer"])
    except (ImportError, OSError, ValueError, TypeError) as error:
        raise HucrfError(f"The config's tokenizer cannot be made: {str(error).strip()}") from None
    nlp.tokenizer = accelerated(nlp.tokenizer)
    return nlp
