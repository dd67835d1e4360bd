"""Work is skipped only while all that it read and wrote is unchanged."""

from pathlib import Path

import pytest

from spacy_hucrf.base.stamps import Stamps

SOURCE, COPY, STAMPS = Path("source"), Path("copy"), Stamps(Path("stamps"))


def copy(stamps=STAMPS, values=1, action=lambda: COPY.write_text(SOURCE.read_text())):
    return stamps.run("copy", action, values=values, inputs=[SOURCE, None], outputs=[COPY])


@pytest.fixture(autouse=True)
def done(scratch):
    SOURCE.write_text("a")
    assert copy()


@pytest.mark.parametrize("path", [SOURCE, COPY, Path("stamps/copy.done")])
def test_a_changed_file_has_it_done_once_more(path):
    assert not copy()
    path.write_text("b")
    assert [copy(), copy()] == [True, False] and COPY.read_text() == SOURCE.read_text()


def test_so_do_other_values_force_and_having_no_folder():
    assert copy(Stamps(STAMPS.folder, force=True)) and copy(Stamps()) and copy(values=2)


def test_work_that_failed_is_not_done_though_it_changed_nothing():
    with pytest.raises(ZeroDivisionError):
        copy(values=2, action=lambda: 1 / 0)
    assert not STAMPS.has_read("copy", SOURCE) and copy()


def test_a_later_step_can_ask_what_it_has_read():
    assert STAMPS.has_read("copy", SOURCE)
    SOURCE.write_text("b")
    assert not STAMPS.has_read("copy", SOURCE)
