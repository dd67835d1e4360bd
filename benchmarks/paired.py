"""This checkout against another that is built too: the weights from a seed, answers and speed.

    python benchmarks/paired.py OTHER_CHECKOUT TRAIN.spacy THETA [--rounds N]

Each runs in a process of its own, and they take turns at every few thousand words, so that a
drift in the machine's speed reaches both. Times are CPU time. THETA is for the default templates.
"""

import argparse
import hashlib
import multiprocessing
import sys
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from pathlib import Path


def work(train: Path, theta: Path, algorithm: str, rounds: int) -> Iterator[tuple[str, object]]:
    """Yields the seconds of each turn, and digests of the results."""
    import spacy
    from spacy.training.batchers import minibatch_by_words

    from spacy_hucrf.pipeline.reader import create_reader

    nlp = spacy.blank("en")
    config = {"templates": ["ner.v1"], "trainer": {"algorithm": algorithm}}
    tagger = nlp.add_pipe("hucrf_tagger", config=config)
    examples = list(create_reader(train)(nlp))
    turns = list(minibatch_by_words(examples, 3000))
    spacy.util.fix_random_seed(0)
    tagger.initialize(lambda: examples, nlp=nlp, theta=theta)
    for turn in turns * rounds:
        start = time.process_time()
        tagger.update(turn)
        yield "Training", time.process_time() - start
    saved = tagger.to_bytes()  # its arrays lie between the header and the checksum
    weights = saved[-(-(16 + int.from_bytes(saved[8:16], "little")) // 64) * 64 : -4]
    yield "The same weights", hashlib.sha256(weights).hexdigest()
    for form in ("Tagging", "Tagging, compact"):
        answers = hashlib.sha256()
        for number in range(10 * rounds):
            if number % 5 == 0:  # this empties the cache of words
                tagger.from_bytes(tagger.to_bytes())
            for turn in turns:
                start = time.process_time()
                annotation = tagger.predict([example.predicted for example in turn])
                yield (
                    f"{form}, {'warm' if number % 5 else 'new words'}",
                    time.process_time() - start,
                )
                answers.update(annotation.path.tobytes())
        yield f"{form}: the same answers", answers.hexdigest()
        tagger.compact()


def serve(checkout: Path, pipe: Connection, *arguments: object) -> None:
    sys.path.insert(0, str(checkout))
    pipe.recv()
    for result in work(*arguments):
        pipe.send(result)
        pipe.recv()
    pipe.send(None)


def compare(other: Path, *arguments: object) -> None:
    pipes = []
    for checkout in (Path(__file__).parent.parent, other):
        mine, theirs = multiprocessing.Pipe()
        given = checkout, theirs, *arguments
        multiprocessing.Process(target=serve, args=given, daemon=True).start()
        theirs.close()
        pipes.append(mine)
    seconds: dict[str, list[float]] = {}
    while all(results := [pipe.send(None) or pipe.recv() for pipe in pipes]):
        (title, here), (_, there) = results
        if isinstance(here, str):
            print(f"  {title}: {here == there}")
        else:
            before = seconds.get(title, [0, 0])
            seconds[title] = [before[0] + here, before[1] + there]
    for title, (here, there) in seconds.items():
        print(f"  {title}: {here:.2f} s against {there:.2f} s, a ratio of {here / there:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("other", "train", "theta"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--rounds", type=int, default=2, help="epochs of training")
    given = parser.parse_args()
    for algorithm in ("likelihood", "perceptron"):
        print(algorithm)
        compare(given.other, given.train, given.theta, algorithm, given.rounds)
