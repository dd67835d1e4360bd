"""What rules add to the steps `train` and `report`: labels for the raw text, and new terms."""

from spacy.language import Language

from ...base import progress
from ...base.outputs import atomic
from ...base.records import read_record, write_record
from ...corpus.labelled import write_docs
from ...corpus.tables import write_table
from ...learning.rules.mixing import beside, repeated
from ...learning.rules.spread import spread
from ...learning.teach.run import GOLD, TAUGHT
from ...tools.labelling.terms import new_terms
from ..prepare.config import named_inputs, own_recipe, teacher_recipe
from ..prepare.data import docs_in
from ..prepare.rules import about_the_rules, compiled_rules
from ..settings import Settings

_SHOWN = 10  # new terms, and labels' coverages
_ACCEPTING = "Copy the label and term of each right one to your rules."


def label_with_rules(s: Settings) -> None:
    """Write what the first model and a teacher learn from."""
    recipe = teacher_recipe(s) if s.trains_teacher else own_recipe(s)

    def write() -> None:
        found = spread(recipe.seeded(s.seed), docs_in(s.rule_text), compiled_rules(s), s.seed)
        write_docs(found.docs, s.ruled)
        write_record(found.coverage, s.coverage)

    def mix() -> None:
        given = compiled_rules(s), docs_in(s.ruled), docs_in(s.part("train"))
        with atomic(s.mixed) as draft:
            write_docs(beside(*given), draft / TAUGHT)
            write_docs(repeated(*given), draft / GOLD)

    outside, named = named_inputs(recipe.config.interpolate())
    s.stamps.run(
        "spread",
        write,
        values=(s.seed, outside, recipe.config["components"]),
        inputs=[s.rule_text, s.code_file, *named],
        outputs=[s.ruled, s.coverage],
    )
    s.stamps.run("mix", mix, inputs=[s.ruled, s.rule_list, s.part("train")], outputs=[s.mixed])


def list_new_terms(s: Settings, nlp: Language) -> list[str]:
    """Write them, and return all that there is to say of the rules."""

    def write() -> None:
        found = new_terms(nlp, docs_in(s.rule_text))
        write_table(s.new_terms, [("label", "term", "count"), *found])
        write_record({"commonest": found[:_SHOWN], "all": len(found)}, s.commonest_terms)
        progress.say(f"Wrote {s.new_terms}")

    if not s.spreads_rules:
        return about_the_rules(s)
    outputs = [s.new_terms, s.commonest_terms]
    s.stamps.run("terms", write, inputs=[s.model, s.rule_text], outputs=outputs)
    known = [f"{x} {share:.0%}" for x, share in read_record(s.coverage).items() if share]
    terms = read_record(s.commonest_terms)
    listed = ", ".join(f"{term:.40} ({label}, {n:,})" for label, term, n in terms["commonest"])
    return [
        *about_the_rules(s),
        *[f"At a guess, the rules cover: {', '.join(known[:_SHOWN])}."] * bool(known),
        f"The commonest new terms that the model finds: {listed or 'none'}.",
        *[f"{s.new_terms} has all {terms['all']:,}. {_ACCEPTING}"] * bool(listed),
    ]
