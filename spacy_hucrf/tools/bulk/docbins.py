"""One DocBin from many, without holding it in memory."""

import json
import tempfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, Any

import srsly
from spacy.tokens import DocBin
from srsly.msgpack import Packer

from ...base.errors import HucrfError
from .tagging import Tagged

FIELDS = "fields"  # in a Doc's user data, as JSON
_SAME = ("version", "attrs")  # of the keys of a DocBin's message. The others grow with its Docs.
_MAX_BYTES = 2**31 - 1  # of one value that srsly reads


def pack(batch: list[Tagged], with_fields: bool) -> bytes:
    """The Docs as the pipeline left them."""
    packed = DocBin(store_user_data=True)
    for tagged in batch:
        doc = tagged.as_doc
        if with_fields:
            doc.user_data[FIELDS] = json.dumps(tagged.fields)
        doc.user_data = {key: x for key, x in doc.user_data.items() if _can_be_stored(x)}
        packed.add(doc)
        if not doc.user_data:  # even an empty map is slow to read back
            packed.user_data[-1] = None
    return packed.to_bytes()


def _can_be_stored(value: object) -> bool:
    """A component may leave any object in an extension, such as a Span."""
    try:
        srsly.msgpack_dumps(value)
    except TypeError:
        return False
    return True


def joined(parts: Iterable[bytes]) -> Iterator[bytes]:
    """A DocBin is a compressed msgpack map of bytes and lists. Each is joined on disk."""
    packer, zipper = Packer(use_bin_type=True), zlib.compressobj()
    message: dict[str, Any] = srsly.msgpack_loads(zlib.decompress(DocBin().to_bytes()))  # type: ignore[assignment]
    spools: dict[str, IO[bytes]] = {}
    sizes: Counter[str] = Counter()
    with ExitStack() as files:
        for part in parts:
            message = srsly.msgpack_loads(zlib.decompress(part))  # type: ignore[assignment]
            for key in message.keys() - _SAME:
                if key not in spools:
                    spools[key] = files.enter_context(tempfile.TemporaryFile())
                value = message[key]
                spools[key].writelines(
                    [value] if isinstance(value, bytes) else map(packer.pack, value)
                )
                sizes[key] += len(value)
            if sum(spool.tell() for spool in spools.values()) > _MAX_BYTES:
                raise HucrfError(
                    "The output is past the 2 GB that spaCy can read of one DocBin. Tag the input "
                    "in parts, or write JSONL."
                )
        yield zipper.compress(packer.pack_map_header(len(message)))
        for key, value in message.items():
            yield zipper.compress(packer.pack(key))
            if key not in spools:
                yield zipper.compress(packer.pack(value))
                continue
            kind = b"\xc6" if isinstance(value, bytes) else b"\xdd"  # bin 32, or array 32
            yield zipper.compress(kind + sizes[key].to_bytes(4, "big"))
            spools[key].seek(0)
            yield from map(zipper.compress, iter(partial(spools[key].read, 1 << 20), b""))
        yield zipper.flush()
