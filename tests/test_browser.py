"""The pages, the export menu and the controls, in the Chromium on PATH."""

# ruff: noqa: F811 (a test names the fixtures that are imported)

import base64
import re
import shutil
from io import BytesIO

import nbformat
import numpy as np
import pytest
from browsing import browser, jupyterlab  # noqa: F401
from bs4 import BeautifulSoup
from matplotlib.image import imread
from support import STEMS

pytestmark = pytest.mark.browser
PAGES = [*STEMS.values(), "index"]
# A4 less the style sheet's margins, in CSS pixels.
PRINTED_WIDTH = 703


@pytest.fixture
def opened(browser, default_reports, tmp_path):
    """Open a copy of one page, alone in its folder and offline. Returns the tab and all that it asked for."""

    def open_page(stem, width):
        alone = tmp_path / "page.html"
        shutil.copy(default_reports / f"{stem}.html", alone)
        tab, requests = browser.new_page(viewport={"width": width, "height": 900}, offline=True), []
        tab.on("request", lambda request: requests.append(request.url))
        # The page's own policy blocks a request before it is made, and says so on the console.
        tab.on("console", lambda message: requests.append(message.text))
        tab.goto(alone.as_uri())
        return tab, [url for url in requests if url != alone.as_uri() and not url.startswith("data:")]

    yield open_page
    for context in browser.contexts:
        context.close()


@pytest.mark.parametrize("width", [375, 1280])
@pytest.mark.parametrize("stem", PAGES)
def test_a_page_reads_offline(opened, stem, width):
    from axe_playwright_python.sync_playwright import Axe

    tab, requests = opened(stem, width)
    assert requests == []
    assert not any(mark in tab.inner_text("main") for mark in ("$$", "\\frac", "\\begin", "\\sigma", "^{"))
    sizes = tab.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(sizes) >= 3 and min(sizes) > 100
    tab.eval_on_selector_all("details", "folds => folds.forEach(fold => fold.open = true)")
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    serious = [found for found in Axe().run(tab).response["violations"] if found["impact"] in ("serious", "critical")]
    assert [(found["id"], found["nodes"][0]["html"][:200]) for found in serious] == []


@pytest.mark.parametrize("stem", STEMS.values())
def test_formulas_use_the_embedded_font_and_fit_a_printed_page(opened, stem):
    tab, _ = opened(stem, PRINTED_WIDTH)
    tab.emulate_media(media="print")
    assert tab.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))") == ["loaded"]
    overflows = tab.eval_on_selector_all(
        ".equation, .table", "all => all.map(box => box.scrollWidth - box.clientWidth)"
    )
    assert len(overflows) > 8 and max(overflows) <= 1


@pytest.mark.parametrize("stem", STEMS.values())
def test_figure_text_is_legible_on_a_phone(opened, stem):
    tab, _ = opened(stem, 375)
    for source, width in tab.eval_on_selector_all(".panels img", "all => all.map(image => [image.src, image.width])"):
        svg = base64.b64decode(source.partition(",")[2]).decode()
        smallest = min(map(float, re.findall(r"font-size: ([\d.]+)px", svg)))
        assert smallest * width / float(re.search(r'width="([\d.]+)pt"', svg)[1]) > 9.4


def test_on_a_phone_the_worked_row_is_whole_and_a_shadow_marks_what_is_cut_off(opened):
    def hidden_and_shaded(box):
        edge = imread(BytesIO(box.screenshot()))[:, -3, :3]
        return box.evaluate("box => box.scrollWidth > box.clientWidth"), np.median(edge) < 0.9

    tab, _ = opened(STEMS["sex"], 375)
    worked = tab.locator(".table", has_text=re.compile("Weight to|Value u")).all()
    assert list(map(hidden_and_shaded, worked)) == [(False, False)] * 3
    tab.set_viewport_size({"width": 200, "height": 900})
    assert hidden_and_shaded(worked[0]) == (True, True)


def test_code_prints_when_it_is_open_or_all_is_asked_for(opened):
    tab, _ = opened(STEMS["sex"], PRINTED_WIDTH)
    folded = tab.locator(".fold + .highlight")

    def printed():
        tab.emulate_media(media="print")
        assert not tab.locator(".fold:visible, .all-code:visible").count()
        count = sum(code.is_visible() for code in folded.all())
        tab.emulate_media(media="screen")
        return count

    assert printed() == 0
    tab.locator(".fold summary").first.click()
    assert printed() == 1
    tab.get_by_label("Show all code").check()
    assert printed() == folded.count() > 3


def export(tab, entry):
    tab.get_by_role("menuitem", name="File", exact=True).click()
    tab.locator(".lm-Menu").get_by_text("Save and Export Notebook As").click()
    with tab.expect_download(timeout=120_000) as download:
        tab.locator(".lm-Menu").get_by_text(entry, exact=True).click()
        if entry == "HTML":  # It asks whether to sanitise, which is the default.
            tab.locator(".jp-Dialog .jp-mod-accept").click()
    return BeautifulSoup(download.value.path().read_text("utf-8"), "html.parser")


def test_jupyterlab_shows_an_executed_report_and_exports_it(browser, jupyterlab, default_reports, tmp_path):
    from playwright.sync_api import expect

    notebook = nbformat.read(default_reports / f"{STEMS['mortality']}.ipynb", 4)
    error = nbformat.v4.new_output("error", ename="NameError", evalue="scratch", traceback=[])
    notebook.cells.append(nbformat.v4.new_code_cell("scratch", outputs=[error]))
    nbformat.write(notebook, tmp_path / "notebooks/done.ipynb")
    report = BeautifulSoup((default_reports / f"{STEMS['mortality']}.html").read_text("utf-8"), "html.parser")

    tab = browser.new_page(viewport={"width": 1280, "height": 4000})
    tab.set_default_timeout(120_000)
    tab.goto(jupyterlab("done.ipynb"))
    expect(tab.locator(".jp-RenderedImage img").first).to_be_visible(timeout=120_000)  # Although it is not trusted.

    ours = export(tab, "Lab_report")
    assert ours.select(".finding, figcaption") == report.select(".finding, figcaption")
    assert "NameError" in ours.select_one(".error").text
    stock = export(tab, "HTML")
    assert len(stock.select(".jp-RenderedSVG img")) == len(report.select(".panels img"))
    assert len(stock.select(".caption")) == len(report.select("figcaption"))


def test_jupyterlab_says_what_to_rerun_and_a_half_rerun_page_opens_with_a_caution(browser, jupyterlab):
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)
    tab = browser.new_page(viewport={"width": 1280, "height": 1000})
    tab.goto(jupyterlab("sex_classification.ipynb"))
    expect(tab.get_by_text("| Idle")).to_be_visible()
    parameters = tab.locator(".jp-CodeCell").filter(has_text="train_fraction: float")
    reminder = tab.get_by_text("The results below are from before the change to")
    controls = tab.locator(".widget-html img")  # They come from the last cell.

    def run(entry, until):
        tab.get_by_role("menuitem", name="Run", exact=True).click()
        tab.locator(".lm-Menu").get_by_text(entry, exact=True).click()
        if until is controls:
            expect(controls).to_have_count(0)
        expect(until.first).to_be_attached()
        expect(tab.get_by_text("| Idle")).to_be_visible()

    def exported():
        tab.keyboard.press("Control+s")
        expect(tab.locator(".lm-TabBar-tab.jp-mod-dirty")).to_have_count(0)
        return export(tab, "Lab_report")

    run("Run All Cells", until=controls)
    assert not exported().select(".alarm")

    tab.locator(".jp-WindowedPanel-outer").evaluate("panel => panel.scrollTop = 0")
    parameters.get_by_text("Hidden nodes in the lab's network").click()
    tab.keyboard.press("Home")
    tab.keyboard.press("Shift+End")
    tab.keyboard.type("hidden = 2")
    run("Run Selected Cell and Do not Advance", until=reminder)
    assert "last ran before a cell above it" in exported().select_one("main > .alarm").text

    run("Run Selected Cell and All Below", until=controls)
    tab.locator(".jp-WindowedPanel-outer").evaluate("panel => panel.scrollTop = 0")
    expect(parameters).to_be_visible()
    expect(reminder).to_have_count(0)
    page = exported()
    assert not page.select(".alarm") and page.select("img[alt*='layers of 4, 2, 1 nodes']")


def test_a_notebook_runs_in_jupyterlab_and_its_controls_redraw_the_figure(browser, jupyterlab):
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)
    tab = browser.new_page(viewport={"width": 1280, "height": 1000})
    tab.goto(jupyterlab("mortality_regression.ipynb"))
    expect(tab.get_by_text("| Idle")).to_be_visible()
    tab.get_by_role("menuitem", name="Run", exact=True).click()
    tab.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()

    diagram = tab.locator(".widget-html img").last
    expect(diagram).to_have_attribute(
        "alt", "Diagram of a network with layers of 1, 4, 1 nodes, its edges drawn by weight"
    )
    curve = tab.locator(".widget-html img").first
    before = curve.get_attribute("src")
    tab.locator(".widget-slider .widget-readout").fill("2")
    tab.keyboard.press("Enter")
    expect(diagram).to_have_attribute(
        "alt", "Diagram of a network with layers of 1, 2, 1 nodes, its edges drawn by weight"
    )
    smaller = curve.get_attribute("src")
    assert smaller != before
    tab.get_by_label("Activation").select_option("relu")
    expect(curve).not_to_have_attribute("src", smaller)
    assert tab.locator("[data-mime-type='application/vnd.jupyter.stderr']").count() == 0
