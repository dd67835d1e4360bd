"""import-linter checks the Python files. It cannot read Cython's."""

import re
import tomllib
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_cython_modules_keep_the_layers_and_have_no_cycle():
    contract = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]
    layers = enumerate(contract["contracts"][0]["layers"])
    depth = {name.strip(): i for i, layer in layers for name in re.split("[|:]", layer)}
    depth["_decode"] = depth["kernels"]
    graph = {}
    for path in (ROOT / "spacy_hucrf").rglob("*.p[xy][dx]"):
        parts = path.relative_to(ROOT).with_suffix("").parts
        found = re.findall(r"^ *from (\.[\w.]*) c?import", path.read_text("utf-8"), re.MULTILINE)
        names = {resolve_name(name, ".".join(parts[:-1])) for name in found}
        graph.setdefault(".".join(parts), set()).update(names)
        for name in names:
            assert depth[name.split(".")[1]] >= depth[parts[1]], f"{path} imports {name}"
    assert len(list(TopologicalSorter(graph).static_order())) > 20
