"""E-mail as its reader sees it: who wrote to whom about what, and the text of its parts."""

import email
import email.policy
import re
import zlib
from collections.abc import Iterable, Iterator
from email.headerregistry import HeaderRegistry
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

from ..base.errors import HucrfError

_SHOWN = ("From", "To", "Cc", "Bcc", "Date", "Subject")
# Each header is read as plain text, since the parser of addresses fails on malformed ones.
_POLICY = email.policy.default.clone(header_factory=HeaderRegistry(use_default_map=False))
_BREAKS = re.compile(
    "br|p|div|li|[ou]l|d[ldt]|t[rdh]|h[1-6r]|blockquote|pre|table|(fig)?caption|section|article"
    "|aside|address|header|footer|main|nav|center|option|summary|legend"
)
# What mail programs mean by a charset, where Python lacks the name or takes it too narrowly.
_CHARSETS = {
    "us-ascii": "",
    "unknown-8bit": "",
    "iso-8859-1": "cp1252",
    "iso-8859-8-i": "iso-8859-8",
    "windows-874": "cp874",
    "windows-31j": "cp932",
    "gb2312": "gb18030",
    "ks_c_5601-1987": "cp949",
}


def read_mail(
    path: Path, lines: Iterable[bytes], encoding: str, is_mailbox: bool
) -> Iterator[tuple[int, str]]:
    """The first line and the text of each message.

    encoding: that of a part which names none
    """
    number = 1
    try:
        for number, data in _messages(lines) if is_mailbox else [(1, b"".join(lines))]:
            data = data.removeprefix(b"\xef\xbb\xbf").lstrip()
            message = email.message_from_bytes(data, policy=_POLICY)
            if data and not message.keys():
                raise LookupError("no header starts here, or the file is in UTF-16")
            yield number, "\n\n".join(filter(str.strip, _texts(message, encoding)))
    except (LookupError, UnicodeError, RecursionError, OSError, EOFError, zlib.error) as error:
        raise HucrfError(
            f"{path}, line {number}: cannot be read as e-mail ({error}). Save it again from the "
            "mail program, or as a .txt file."
        ) from None


def _messages(lines: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    first, message = 1, list[bytes]()
    for number, line in enumerate(lines, 1):
        if message and re.match(rb"From \S+ .*\d:\d\d", line):
            yield first, b"".join(message)
            first, message = number, []
        message.append(line)
    yield first, b"".join(message)


def _texts(part: Any, encoding: str) -> Iterator[str]:
    yield "\n".join(f"{name}: {value}" for name in _SHOWN for value in part.get_all(name, ()))
    if part.is_multipart():
        parts = (filter(str.strip, _texts(each, encoding)) for each in part.get_payload())
        texts = list(map("\n\n".join, parts))
        if part.get_content_subtype() == "alternative":
            # The plainest comes first, but may only tell its reader to open the HTML.
            texts = [text for text in texts if 2 * len(text) > max(map(len, texts))][:1]
        yield from texts
    elif part.get_content_maintype() == "text":
        charset = _CHARSETS.get(named := part.get_content_charset(), named) or encoding
        text = part.get_payload(decode=True).decode(charset, "replace").removeprefix("\ufeff")
        text = _Page(text).text if part.get_content_subtype() == "html" else text
        yield text.replace("\r\n", "\n").strip()


class _Page(HTMLParser):
    """The `text` that a browser would show."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._hidden = False
        self.feed(html)
        self.close()
        self.text = re.sub(r" ?\n[ \n]*", "\n", re.sub(" +", " ", "".join(self._pieces)))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self._hidden = tag in ("script", "style", "title")

    def handle_endtag(self, tag: str) -> None:
        self._hidden = False
        self._pieces.append("\n" if _BREAKS.fullmatch(tag) else "")

    def handle_data(self, data: str) -> None:
        self._pieces.append("" if self._hidden else re.sub(r"[\t\r\n]", " ", data))
