"""The corpora that the workflow knows by name: where they are, and on what terms."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from ..base import progress
from ..base.errors import HucrfError
from ..model.targets import ENTS, MORPH, POS, TAG, Target
from . import starter
from .labelled import Labelled, ReadOptions, read_labelled
from .labelled.parallel import INTENTS
from .labelled.parallel import NAMES as SEQ_FILES

PARTS = ("train", "dev", "test")
_RETRIES = 2  # of a download, after pauses of 1 and 2 seconds
_GITHUB = "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class NamedCorpus:
    """`paths` are train, dev and test within `folder`. With no `url`, users bring their own."""

    target: Target
    preset: str
    credit: str
    lang: str = "en"
    synthetic: bool = False
    folder: str = ""
    paths: tuple[str, ...] = ()
    options: ReadOptions = ReadOptions()
    url: str | None = None
    sha256: dict[str, str] = field(default_factory=dict)

    @property
    def source(self) -> dict[str, str]:
        """For a model's meta. A credit's last sentence gives the terms."""
        name, _, terms = self.credit.removesuffix(".").rpartition(". ")
        return {"name": name, "license": terms} if name else {"name": terms, "license": "MIT"}

    @property
    def files(self) -> list[str]:
        if self.options.format == "seq":
            return [f"{path}/{name}" for path in self.paths for name in (*SEQ_FILES, INTENTS)]
        return list(self.paths)


_CONLL2003 = NamedCorpus(
    ENTS,
    "ner",
    "CoNLL-2003: Tjong Kim Sang and De Meulder 2003. Reuters text, for research use.",
    folder="conll2003",
    paths=("train.txt", "dev.txt", "test.txt"),
)

CORPORA = {
    "starter": NamedCorpus(
        ENTS,
        "slots",
        "Synthetic assistant requests, generated from a grammar in this package.",
        synthetic=True,
    ),
    "ewt": NamedCorpus(
        POS,
        "pos",
        "UD English EWT: Silveira et al. 2014, Universal Dependencies. CC BY-SA 4.0.",
        folder="ud_ewt",
        paths=("en_ewt-ud-train.conllu", "en_ewt-ud-dev.conllu", "en_ewt-ud-test.conllu"),
        url=f"{_GITHUB}/UniversalDependencies/UD_English-EWT/"
        "15d613d8447b3478787d4c278730a1e48a945efb/",
        sha256={
            "en_ewt-ud-dev.conllu": (
                "531a54ff90d6ab12201c5a50c3e78e6ddac4de69abc4bce5d275d3cd29efe2b6"
            ),
            "en_ewt-ud-test.conllu": (
                "e266e515a0a7547657ed3d90d9ba46487d6bd251f27ad4269d4e8a427c8555cd"
            ),
            "en_ewt-ud-train.conllu": (
                "3fb78e2b55482c8ee00caa653af436c88c9e5bc9a73ce26e4ae3ddc79d2b7e7b"
            ),
        },
    ),
    "wnut17": NamedCorpus(
        ENTS,
        "ner",
        "WNUT 2017 emerging entities: Derczynski et al. 2017. CC BY 4.0.",
        folder="wnut17",
        paths=("wnut17train.conll", "emerging.dev.conll", "emerging.test.annotated"),
        url=f"{_GITHUB}/leondz/emerging_entities_17/e52a2d2a71ac1a051ca2d532eef28653c5c02603/",
        sha256={
            "emerging.dev.conll": (
                "e053b752b8155113ca66e7db08af5f2f5f43ab993694e4774f1ec5bad42312d8"
            ),
            "emerging.test.annotated": (
                "2aa79b764e56ec9264a1b30fdd9b70195bd00ff400b62edd8f399d5f13c178f0"
            ),
            "wnut17train.conll": "731820e13f71af324c6b55a1575ec2ce59fbaa2a0806f8f0400b98d56cd6a7a5",
        },
    ),
    "snips": NamedCorpus(
        ENTS,
        "slots",
        "SNIPS: Coucke et al. 2018, in the split of Goo et al. 2018. The original is CC0.",
        folder="snips",
        paths=("train", "valid", "test"),
        options=ReadOptions(format="seq"),
        url=f"{_GITHUB}/MiuLab/SlotGated-SLU/61f0307c729b1fad479ef1de94aa5ac5dee601b0/data/snips/",
        sha256={
            "test/label": "37a26da3ad079bb41c42c85a3a8f827eb47efec4c5917ce5d08f4b2736e4f830",
            "test/seq.in": "c1e341173fcea2951a8ca371956a6f81c76de87b9583c62eb87edd6158fa3a7c",
            "test/seq.out": "58c07c9097d5e1f78889765c2a535a160f6455b90b3142055c8051847afcca47",
            "train/label": "bfd7df6cf9dd76c5da5d8b61bc85f90386197bdd3d7510c1d324c051537b962f",
            "train/seq.in": "04ad1e3f2121d83c6478f9a4b17d2dbdc21d06d6127f73cb7af835ed733f9855",
            "train/seq.out": "fd5f2121d8055827e5d6b3d3bac30f3d7e94e82a5d437751960cbdd9e1b4f6d3",
            "valid/label": "9c1dd041216f647bcfca838aaf1a48eb5781e4404256d31ff07cd38a5436c52f",
            "valid/seq.in": "64e0f6d8ad8aab3a3828164d7d53731a0993d3ca1aed437ceaca6d3d568d410e",
            "valid/seq.out": "712e6d34feb8d52d208b820a5f8bae6e6ff990f08374507dfde22de389088319",
        },
    ),
    "conll2003": _CONLL2003,
    "conll2003-pos": replace(
        _CONLL2003, target=TAG, preset="pos", options=ReadOptions(tag_column=2)
    ),
    "conll2003-chunks": replace(_CONLL2003, options=ReadOptions(tag_column=3)),
    "atis": NamedCorpus(
        ENTS,
        "slots",
        "ATIS: Hemphill et al. 1990, in the split of Goo et al. 2018. An LDC corpus.",
        folder="atis",
        paths=("train", "valid", "test"),
        options=ReadOptions(format="seq"),
    ),
}


CORPORA["ewt-morph"] = replace(CORPORA["ewt"], target=MORPH)


def load_named(name: str, data_dir: Path | None, cache_dir: Path) -> dict[str, Labelled]:
    """Train, dev and test: from `data_dir` if it has them, else downloaded to `cache_dir`."""
    if name not in CORPORA:
        raise HucrfError(f"There is no corpus named {name!r}. Choose from {', '.join(CORPORA)}.")
    if name == "starter":
        return starter.labelled_parts()
    corpus = CORPORA[name]
    folder = _find(corpus, data_dir) or _download(name, corpus, data_dir, cache_dir)
    return {
        part: read_labelled(folder / path, corpus.target, corpus.lang, corpus.options)
        for part, path in zip(PARTS, corpus.paths, strict=True)
    }


def _layout(corpus: NamedCorpus) -> str:
    return ", ".join(f"{corpus.folder}/{file}" for file in corpus.files)


def _find(corpus: NamedCorpus, data_dir: Path | None) -> Path | None:
    if data_dir is None:
        return None
    if not data_dir.is_dir():
        raise HucrfError(f"The data folder {data_dir} does not exist. Check --vars.data_dir.")
    folder = data_dir / corpus.folder
    if not folder.is_dir() and data_dir.resolve().name == corpus.folder:
        folder = data_dir
    missing = [
        file
        for file in corpus.files
        if not ((folder / file).is_file() or file.endswith(f"/{INTENTS}"))
    ]
    if missing and folder.is_dir():
        raise HucrfError(f"{folder / missing[0]} is missing. The corpus needs {_layout(corpus)}.")
    return None if missing else folder


def _download(name: str, corpus: NamedCorpus, data_dir: Path | None, cache_dir: Path) -> Path:
    own_copy = f"give --vars.data_dir a folder that holds {_layout(corpus)}"
    if corpus.url is None:
        absent = f"{data_dir} has no {corpus.folder} folder, and the" if data_dir else "The"
        raise HucrfError(f"{absent} terms of {name} allow no download. To use yours, {own_copy}.")
    import pooch

    folder = cache_dir / corpus.folder
    hashes = {file: f"sha256:{corpus.sha256[file]}" for file in corpus.files}
    source = pooch.create(folder, corpus.url, registry=hashes, retry_if_failed=_RETRIES)
    for file in corpus.files:
        url, path = corpus.url + file, folder / file
        if not path.exists():
            progress.say(f"Downloading {url}")
        try:
            source.fetch(file)
        except (OSError, ValueError) as error:  # ValueError is a wrong checksum
            raise HucrfError(
                f"Could not download {url}: {error}\nTry again, or {own_copy}."
            ) from None
    return folder
