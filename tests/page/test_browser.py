"""The page in Chromium: HUCRF_BROWSER, or one on the PATH."""

import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import labelling
import pytest
import srsly
import toy
from playwright.sync_api import expect, sync_playwright

NAMES = "chromium", "chromium-browser", "google-chrome"
BROWSER = os.environ.get("HUCRF_BROWSER") or next(filter(None, map(shutil.which, NAMES)), None)
pytestmark = pytest.mark.skipif(
    not BROWSER, reason="no Chromium is on the PATH or in HUCRF_BROWSER"
)
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        yield playwright.chromium.launch(executable_path=BROWSER, args=flags)


class Tab:
    def __init__(self, context, server):
        self.page, self.server = context.new_page(), server
        self.page.goto(server.address)
        self.settle()

    def __getitem__(self, selector):
        return self.page.locator(selector)

    def settle(self):
        expect(self["#sheet"]).to_have_attribute("aria-busy", "false")

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def type(self, text):
        self.page.keyboard.type(text)
        self.press("Enter")

    def search(self, words):
        self.press("/")
        self.type(words)

    def word(self, text):
        return self["#passage"].get_by_text(text, exact=True)

    def drag(self, first, last):
        self.word(first).drag_to(self.word(last))

    @property
    def text(self):
        return " ".join(self["#passage .word"].all_text_contents())

    @property
    def marks(self):
        return self["#passage mark"].all_text_contents()


@pytest.fixture
def start(browser, scratch):
    """Serves some lines, or the toy text. The page may neither fail nor ask another address."""
    faults = []
    with ExitStack() as stack:

        def start_(lines=(), *flags):
            labelling.write_texts()
            if lines:
                Path("texts.txt").write_text("\n".join(lines), "utf-8")
            given = "texts.txt", "labels.jsonl", "--no-browser", *flags
            server = stack.enter_context(labelling.served(*given))
            context = stack.enter_context(
                browser.new_context(viewport={"width": 640, "height": 700})
            )
            context.on("weberror", lambda error: faults.append(error.error))
            context.on(
                "request", lambda x: x.url.startswith(server.address) or faults.append(x.url)
            )
            return Tab(context, server)

        yield start_
    assert not faults


def saved():
    records = srsly.read_jsonl("labels.jsonl")
    return [[(x["text"][y["start"] : y["end"]], y["label"]) for y in x["spans"]] for x in records]


def test_by_pointer(start):
    tab = start(["Bo Lind flew to New York with Ann"], "--labels", "PER,LOC")
    tab.drag("Lind", "Bo")
    tab.drag("New", "York")
    tab.press("2")
    tab.press("1")
    tab.word("Ann").dblclick()
    tab.press("2")  # for the next mark, since the last one's label was chosen first
    tab.word("flew").dblclick()
    assert tab.marks == ["Bo LindPER", "flewLOC", "New YorkLOC", "AnnPER"]
    tab.word("flew").click()
    tab["#menu-remove"].click()
    tab.word("Ann").click()
    tab["#menu"].get_by_role("button", name="LOC").click()
    tab["#undo"].click()
    expect(tab["#passage"]).to_be_focused()
    tab.search("Ann")  # finds this passage, with its marks
    tab["#accept"].click()
    expect(tab["#saved"]).to_contain_text("Last answer saved")
    assert saved() == [[("Bo Lind", "PER"), ("New York", "LOC"), ("Ann", "PER")]]
    expect(tab["#accept"]).to_be_disabled()
    assert tab.page.evaluate("document.documentElement.scrollWidth") <= 640


def test_by_keyboard_from_no_labels(start):
    tab = start(["Bo Lind flew to Oslo", "buy tea now"])
    for number, name in enumerate(["PER", "LOC"], 1):
        tab.press("Shift+Tab", *["Shift+Tab"] * (number > 1))
        tab.type(name)
        expect(tab["#labels button"]).to_have_count(number)
    tab.search("oslo")
    tab.press(
        "ArrowRight", "Shift+ArrowRight", "1", "ArrowRight", "2", "ArrowRight", "ArrowRight", "l"
    )
    tab.type("lo")
    tab.press("ArrowUp", "Delete", "Enter")
    assert saved() == [[("Bo Lind", "PER"), ("Oslo", "LOC")]] and tab.text == "buy tea now"
    tab.press("s")
    assert len(saved()) == 2
    tab.press("u", "u")
    assert saved() == [] and tab.marks == ["Bo LindPER", "OsloLOC"]
    tab.press("Enter")
    assert len(saved()) == 1 and tab.text == "buy tea now"


def test_any_script_and_markup_stay_text(start):
    markup = "<img src=x onerror=alert(1)>"
    lines = {
        "👩‍👩‍👧 🇳🇴 Zoe\u0308 smiled": "Zoe\u0308",
        "𠮷田 在 北京 工作": "北京",
        "זה היה שלום עולם": "שלום",
        f"{markup} <script>b</script> here": "here",
    }
    tab = start(lines, "--labels", markup)
    for word in lines.values():
        tab.search(word)
        if word == "שלום":
            tab.press("ArrowLeft", "ArrowLeft", "ArrowLeft", "1")
        else:
            tab.word(word).dblclick()
        assert f"{word}{markup}" in tab.marks
        tab.press("Enter")
    assert all((word, markup) in own for word, own in zip(lines.values(), saved(), strict=True))
    tab["nav >> text=Review"].click()
    expect(tab["#answers li"].first).to_contain_text(f"here{markup}")
    assert not tab["main img, main script"].count()


def test_a_reload_a_second_tab_and_a_dead_server(start):
    tab = start((), "--labels", "PER,LOC")
    tab["#passage .word"].first.dblclick()
    before = tab.text, tab.marks
    tab.page.reload()
    tab.settle()
    other = Tab(tab.page.context, tab.server)
    assert (tab.text, tab.marks) == before and other.text != tab.text
    key = tab.page.evaluate("JSON.parse(sessionStorage[location.pathname]).current.key")
    tab.server.ask("PUT", f"answers/{key}", marks=[], labels=["PER"])
    other.press("Enter")
    tab.press("Enter")
    expect(tab["#problem"]).to_contain_text("answered elsewhere")
    assert saved()[0] == []
    tab.press("Enter")
    assert len(saved()) == 2 and saved()[0]
    tab.server.process.kill()
    expect(tab["#gone"]).to_be_visible()
    before = tab.text
    tab.press("Enter")
    assert tab.text == before and tab["#saved"].text_content() == "Not saved yet"


def test_review_labels_progress_and_trying(start):
    tab = start((), "--labels", "PER,LOC,FOOD", "--lang", "xx")
    tab.server.answer(60)
    tab["nav >> text=Model"].click()
    tab["#typed"].fill(toy.TEXT)
    expect(tab["#tried mark"]).to_have_text(["Bo LindPER", "New YorkLOC"])
    tab["nav >> text=Progress"].click()
    expect(tab["#curve-note"]).to_contain_text("95% interval")
    expect(tab["#curve circle"]).to_have_count(3)
    tab["[aria-label='More of FOOD']"].click()
    expect(tab["#detour"]).to_contain_text("Likely to have FOOD")
    expect(tab["#passage mark.guess"].last).to_contain_text("FOOD")

    tab["nav >> text=Review"].click()
    tab["#filter input"].fill("flew")
    expect(tab["#answers li"].filter(has_not_text="flew")).to_have_count(0)
    before = saved()
    tab["#answers button"].first.click()
    expect(tab["#detour"]).to_contain_text("earlier answer")
    tab.press("ArrowDown", "Delete", "Enter")
    expect(tab["#review-view"]).to_be_visible()
    assert sum(map(len, saved())) == sum(map(len, before)) - 1
    tab["nav >> text=Label"].click()
    expect(tab["#passage"]).to_be_focused()
    tab.press("u")
    assert saved() == before

    tab["#edit-labels"].click()
    tab["[aria-label='Name of PER']"].fill("WHO")
    tab["[aria-label='Name of LOC']"].click()
    expect(tab["#labels"]).to_contain_text("WHO")
    expect(tab["[aria-label='Name of LOC']"]).to_be_focused()
    tab.press("s", "u", "Escape")
    tab["#edit-labels"].click()
    tab.page.once("dialog", lambda dialog: dialog.accept())
    tab["[aria-label='Remove FOOD']"].click()
    expect(tab["#labels button"]).to_have_count(2)
    assert {label for own in saved() for _, label in own} == {"WHO", "LOC"}
    tab["#editing-done"].click()
    tab["#leave"].click()
    expect(tab["#review-view"]).to_be_visible()
    tab["nav >> text=Label"].click()
    tab["#accept"].dblclick(delay=300)
    tab.settle()
    assert len(saved()) == len(before) + 1


def test_marks_within_marks_and_across_them(start):
    tab = start(["New York United fans sang"], "--labels", "ORG,LOC", "--target", "spans")
    tab.drag("New", "United")
    tab.drag("New", "York")
    tab.press("2")
    tab.drag("United", "fans")
    tab.press("1")
    assert tab.marks == ["New YorkLOC UnitedORGORG", "New YorkLOC", "UnitedORG", " fansORG"]
    tab.word("fans").click()
    tab["#menu-remove"].click()
    tab.word("York").click()
    expect(tab["#spoken"]).to_have_text("New York LOC")
    tab.press("Escape", "Enter")
    assert saved() == [[("New York", "LOC"), ("New York United", "ORG")]]
    tab.page.get_by_role("link", name="Review").click()
    expect(tab["#answers mark mark"]).to_have_text("New YorkLOC")


def test_an_intent_by_pointer_and_by_keys(start):
    tab = start(["fly to Oslo", "sing a song", "how old are you"], "--intents", "fly,<i>ask</i>")
    tab["#intents button"].first.click()
    expect(tab["#intents [aria-pressed=true] bdi"]).to_have_text("fly")
    tab.press("Enter", "i")
    tab.type("ask")
    tab.press("Enter")
    tab["#add-intent input"].click()
    tab.type("sing")
    expect(tab["#intents [aria-pressed=true] bdi"]).to_have_text("sing")
    tab.press("Enter")
    assert [x["intent"] for x in srsly.read_jsonl("labels.jsonl")] == ["fly", "<i>ask</i>", "sing"]
    tab.press("u")
    expect(tab["#intents [aria-pressed=true] bdi"]).to_have_text("sing")
    tab.page.get_by_role("link", name="Review").click()
    expect(tab["#answers .intent"]).to_have_text(["<i>ask</i>", "fly"])
