"""What a notebook holds, and what its page then shows."""

import base64
import io
from urllib.parse import unquote

import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from support import HOSTILE

from nnlab.catalogue import CHECK_MIME, RESULTS_MIME
from nnlab.display.text import escape, name, table
from nnlab.errors import RunError
from nnlab.runner.exporter import render


def _png():
    buffer = io.BytesIO()
    Figure((1, 1)).savefig(buffer, format="png")
    return buffer.getvalue()


PNG = base64.b64encode(_png()).decode()


def text(source, *tags, **fields):
    return new_markdown_cell(source, metadata={"tags": list(tags)}, **fields)


def code(source, *tags, shows=None, metadata=None):
    outputs = [new_output("display_data", shows, metadata=metadata or {})] if shows else []
    return new_code_cell(source, metadata={"tags": list(tags)}, outputs=outputs)


def finding(**results):
    return code("conclude()", "finding", shows={"text/markdown": "It holds.", RESULTS_MIME: {"results": results}})


def failed(source):
    return new_code_cell(source, outputs=[new_output("error", ename="NameError", evalue="no <x>", traceback=["/home"])])


@pytest.fixture
def page(tmp_path):
    """Render cells, or Markdown sources. The page carries the exporter's notes."""

    def rendered(*cells, hide_code=False, **options):
        notebook = new_notebook(cells=[text(cell) if isinstance(cell, str) else cell for cell in cells])
        markup, notes = render(notebook, tmp_path / "own.ipynb", hide_code, **options)
        soup = BeautifulSoup(markup, "html.parser")
        soup.notes = notes
        return soup

    return rendered


def texts(soup, selector):
    return [element.text.strip() for element in soup.select(selector)]


@pytest.mark.parametrize(
    ("key", "source"),
    [
        ("a.png", '<img src="attachment:a.png" width=200>'),
        ("a.png", "<img width=200 src=attachment:a.png>"),
        ("my plot.png", "![plot](attachment:my%20plot.png)"),
        ("my%20plot.png", "![plot](attachment:my%20plot.png)"),
        ("my plot.png", "![plot](<attachment:my plot.png>)"),
        ("größe.png", "![plot](attachment:größe.png)"),
    ],
)
def test_an_attachment_is_shown(page, key, source):
    soup = page(text(source, attachments={key: {"image/png": PNG}}))
    assert soup.img["src"] == f"data:image/png;base64,{PNG}" and soup.notes == []
    assert soup.img.get("width") == ("200" if "width" in source else None)


def test_an_image_file_is_embedded_and_any_other_source_is_named(page, tmp_path):
    (tmp_path / "é 1.png").write_bytes(base64.b64decode(PNG))
    (tmp_path / "marks.csv").write_text("private")
    (tmp_path.parent / "outside.png").write_bytes(b"private")
    lost = ["marks.csv", "../outside.png", "attachment:gone.png", "https://example.org/a.png", "a" * 300 + ".png"]
    soup = page(
        "![](é%201.png)", code("Image()", shows={"text/html": '<img src="é 1.png">'}), *map("![]({})".format, lost)
    )
    assert [image.get("src") for image in soup.select("img")] == [f"data:image/png;base64,{PNG}"] * 2
    assert [note.rpartition(": ")[2] for note in soup.notes] == lost
    named = [note.split()[2] for note in texts(soup, ".unshown")]
    assert named == ["marks.csv", "outside.png", "attachment:gone.png", "a.png", lost[-1]]


PLOTLY = {"application/vnd.plotly.v1+json": {"data": []}}
SCRIPTED = {"text/html": '<div id="plot"></div><script>draw("plot")</script>'}


@pytest.mark.parametrize(
    ("shows", "kind"),
    [(PLOTLY, "a Plotly figure"), (PLOTLY | SCRIPTED, "a Plotly figure"), (SCRIPTED, "a script")],
)
def test_an_output_that_needs_a_script_is_named_in_its_place(page, shows, kind):
    soup = page(code("figure", shows=shows))
    assert texts(soup, ".unshown") == soup.notes and kind in soup.notes[0] and not soup.script


def test_a_plotly_figure_that_brings_a_picture_is_shown(page):
    soup = page(code("figure", shows=PLOTLY | {"image/png": PNG}))
    assert soup.img and not soup.notes


def test_an_image_output_keeps_its_width(page):
    assert page(code("", shows={"image/png": PNG}, metadata={"image/png": {"width": 100}})).img["width"] == "100"


def test_links_reach_headings_by_jupyterlabs_anchors(page):
    soup = page("[go](#My-Heading) [on](#Größe-(cm))", "### My Heading", "## Größe (cm)", "## Again", "## Again")
    targets = [soup.find(id=unquote(link["href"][1:])) for link in soup.select("main a")]
    assert [target.text for target in targets] == ["Größe (cm)", "Again", "Again", "My Heading", "Größe (cm)"]
    assert targets[1] is not targets[2]


def test_equations_are_numbered_once_and_can_be_referred_to_from_anywhere(page):
    soup = page(
        r"See $\eqref{last}$ and \eqref{own}.",
        r"$$a$$ \[b\] \\[c\\] $$d \tag{A}\label{own}$$",
        "$$\\begin{align}e &= 1 \\\\\n- f &= 2 \\label{last}\\end{align}$$ \\begin{equation*}g\\end{equation*}",
    )
    assert texts(soup, ".equation mtext") == ["(1)", "(2)", "(3)", "(A)", "(4)", "(5)"] and soup.notes == []
    assert [(link.text, soup.find(id=link["href"][1:]).text) for link in soup.select("math a")] == [
        ("(5)", "(5)"),
        ("(A)", "(A)"),
    ]


def test_a_macro_lasts_for_its_own_page_alone(page):
    soup = page(r"$$\newcommand{\R}{Q} \newcommand\twice[1]{#1 #1}$$", r"$\twice{\R}$ $$\boxed{x}$$")
    assert texts(soup, "math") == ["", "QQ", "x(1)"] and soup.select("menclose[notation=box]")
    assert page(r"$\twice{a}$").select(".bad-formula")


def test_maths_that_cannot_be_typeset_is_named_with_its_replacement(page):
    soup = page(r"\begin{eqnarray}a &=& b\end{eqnarray} $x$ $\eqref{none}$")
    assert "Use align." in soup.notes[0] and "Use align." in soup.main.text and "none" in soup.notes[1]
    assert texts(soup, "math") == ["x", "(??)"]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("`$a` and `$b`", "$a and $b"),
        ("```\n$a$\n```", "$a$"),
        ("    $a$ \\[b\\]", "$a$ \\[b\\]"),
        (r"\$5 or \$6", "$5 or $6"),
        ("$5\n\n$6", "$5\n$6"),
        *((f"{escape(label)} {name(label)}", f"{label} {label}") for label in HOSTILE),
    ],
)
def test_what_is_not_maths_stays_as_written(page, source, shown):
    soup = page(source)
    assert soup.main.text.strip() == shown and not soup.select("math, img")


def test_markdown_leaves_the_inside_of_maths_alone(page):
    soup = page("| $|a|$ | b |\n|---|---|\n| $a*b$ and $c*d$ | **$e_1$** |", "![$x$](data:image/png;base64,)")
    assert len(soup.select("th")) == 2 and len(soup.select("td math")) == 3 and soup.select("strong math")
    assert soup.img["alt"] == "$x$"


ACTIVE = """<script>alert(1)</script><meta http-equiv="refresh" content="0;url=other.html"><base href="other/">
<form action="other.html"><button formaction="other.html">b</button></form><iframe srcdoc="x"></iframe>
<a href="javascript:alert(1)">a</a><a href=" DATA:text/html,x">a</a><b onclick="alert(1)">kept</b>
<link rel="stylesheet" href="a.css"><object data="a"></object></div></main><!--"""


@pytest.mark.parametrize(
    "cell", [text(ACTIVE), code("", shows={"text/html": ACTIVE}), text("[a](javascript:x) **kept**")]
)
def test_nothing_in_a_notebook_can_act_or_swallow_the_page(page, cell):
    soup = page(cell, "The end.")
    assert not soup.main.select("script, meta, base, form, button, iframe, link, object, [href], [onclick]")
    assert texts(soup, "b, strong") == ["kept"] and texts(soup, "main > p")[-1] == "The end."
    assert "default-src 'none'" in soup.select_one("meta[http-equiv]")["content"]


def test_tables_with_captions_are_numbered(page):
    cells = [code("", shows={"text/html": table({"a": [1]}, caption).html}) for caption in ("One.", None, "Two.")]
    assert texts(page(*cells), "caption") == ["Table 1. One.", "Table 2. Two."]


@pytest.mark.parametrize(
    ("results", "title", "subtitle"),
    [
        ({"title": "Spam", "parameters": {"title": "Mine <b>"}}, "Mine <b>", ["A lab"]),
        ({"title": "Spam", "parameters": {"title": None}}, "Spam", ["A lab"]),
        ({"format": 1}, "A lab", []),
    ],
)
def test_the_title_and_the_finding_come_first(page, results, title, subtitle):
    soup = page("Method.", text("# A lab\n\nBy me.", "title"), finding(**results))
    assert texts(soup, "title, h1") == [title, title] and texts(soup, ".subtitle") == subtitle
    assert texts(soup, "main p:not(.subtitle)") == ["By me.", "It holds.", "Method."]


def test_tags_decide_which_code_shows(page):
    tags = ["parameters", "injected-parameters", "exercise", "plain", "hide-input", "remove-cell"]
    cells = [*(code(tag, tag, shows={"text/plain": tag}) for tag in tags), finding(format=1)]
    soup = page(*cells)
    assert texts(soup, ".highlight") == ["exercise", "plain", "conclude()"]
    assert texts(soup, ".fold + .highlight") == ["plain", "conclude()"]
    assert texts(soup, ".printed") == ["exercise", "plain", "hide-input"]
    assert not page(*cells, hide_code=True).select(".highlight, .fold, input")
    assert texts(page(*cells[:2]), ".highlight") == tags[:2]  # No lab, so no table of settings.


def test_a_check_is_marked_by_its_status(page):
    statuses = ["right", "wrong", "unwritten"]
    soup = page(*(code("", shows={CHECK_MIME: {"status": status}, "text/markdown": status}) for status in statuses))
    assert texts(soup, ".check") == statuses and texts(soup, ".check.right") == ["right"]


def test_a_failed_scratch_cell_is_shown_and_named(page):
    soup = page(finding(format=1), failed("try_this()\nmore()"))
    assert texts(soup, ".error") == ["This cell failed. NameError: no <x>"] and "/home" not in str(soup.main)
    assert soup.notes == ["The cell that starts `try_this()` failed with NameError."]


def test_an_unfinished_lab_is_refused_unless_asked_for(page):
    cells = [failed("train()"), code("conclude()", "finding")]
    with pytest.raises(RunError, match=r"not run to its end.*train\(\)"):
        page(*cells)
    first, second = texts(page(*cells, unfinished=True), ".error")
    assert "not run to its end" in first and "NameError" in second


def test_text_in_an_attribute_stays_there(page):
    value = "<h1>$x$"
    picture = code("", shows={"image/png": '"><b>'}, metadata={"image/png": {"alt": '"><b>'}})
    soup = page(text(f'<i title="{value}">a</i>', "title"), picture, finding(title="Spam"))
    assert soup.i["title"] == value and list(soup.i.attrs) == ["title"] and soup.i.text == "a"
    assert soup.img["alt"] == '"><b>' and not soup.select("b")
