"""The workflow's step for --vars.vectors cw and hlbl."""

from ... import progress
from ...corpus.shards import INDEX
from ...errors import HucrfError
from ...workflow.settings import Settings
from ...workflow.stamps import run_step
from .embed import describe, embed
from .settings import EmbedSettings


def embed_step(s: Settings) -> None:
    settings = EmbedSettings(s.vectors, seed=s.seed)

    def write_vectors() -> None:
        try:
            figures = embed(s.shards, s.embedding, settings)
        except HucrfError as error:
            raise HucrfError(
                f"{error}\nIn the workflow, give more text with --vars.raw, or leave "
                "--vars.vectors out."
            ) from None
        progress.say(f"Wrote {s.embedding}. {describe(figures)}")

    inputs = [s.shards / INDEX]
    run_step(s, "embed", write_vectors, values=settings, inputs=inputs, outputs=[s.embedding])
