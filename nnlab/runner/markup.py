"""A notebook's Markdown and HTML, made safe and self-contained: no script, no network, and TeX as MathML."""

import base64
import html
import mimetypes
import re
import secrets
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote

import mistune
import nh3
from markupsafe import Markup
from math_core import LatexToMathML
from nbconvert.filters.markdown_mistune import IPythonRenderer

# As in JupyterLab, maths is lifted out before Markdown can misread it. The first line matches what is not maths.
MATHS = re.compile(
    r"""(?P<fence>`+|~~~+).+?(?P=fence) | <(?P<tag>code|pre)\b.*?</(?P=tag)> | \\\$
    | \$\$(?P<block>.+?)\$\$ | \\{1,2}\[(?P<bracketed>.+?)\\{1,2}\]
    | (?P<environment>\\begin\{(?P<name>\w+\*?)\}.*?\\end\{(?P=name)\})
    | \$(?P<inline>(?:\\.|(?!\n\s*\n)[^$\\])+)\$ | \\{1,2}\((?P<round>.+?)\\{1,2}\) | (?P<reference>\\eqref\{.*?\})""",
    re.DOTALL | re.VERBOSE,
)
CONVERTER = LatexToMathML(continue_on_error=True, global_group=True, allow_unreliable_rendering=True)
NUMBERS_ITSELF = re.compile(r"\\begin\{(equation|align|gather|multline)\*?\}")
DEFINITION = re.compile(r"\\(?:re)?newcommand\s*\{?(\\[a-zA-Z]+)\}?")
FAULT = re.compile(r'class="math-core-error" title="\d*:? ?([^"]*)"')
REPLACEMENTS = {"eqnarray": "align", "alignat": "align", "split": "aligned", r"\ref": r"\eqref", r"\mbox": r"\text"}
REPLACEMENTS[r"\DeclareMathOperator"] = r"\newcommand with \operatorname"

DRAWING = "svg g path rect circle ellipse line polyline polygon text tspan"
TAGS = nh3.ALLOWED_TAGS | set(f"font input label section tfoot {DRAWING}".split())
ATTRIBUTES = """align alt checked class color colspan disabled for height href id name open rowspan scope size src start
    style tabindex title type width cx cy d fill font-size opacity points r rx ry stroke stroke-width text-anchor
    transform viewBox x x1 x2 y y1 y2"""


def data_uri(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


class Renderer(IPythonRenderer):
    """Renders one page: it numbers figures and tables, and collects headings, formulas and faults."""

    def __init__(self, folder: Path) -> None:
        super().__init__(escape=False)
        self.folder = folder.resolve()
        self.parser = mistune.create_markdown(renderer=self, plugins=["strikethrough", "table", "url", "task_lists"])
        self.contents: list[tuple[str, str]] = []
        self.notes: list[str] = []
        self.missing: list[str] = []  # Images that could not be embedded.
        self.seen: Counter[str] = Counter()
        # A formula waits under a word that no notebook holds, since it may refer to a later one.
        self.word = f"math{secrets.token_hex(8)}x"
        self.formulas: list[re.Match[str]] = []
        attributes = r'(?: [\w-]+="[^"]*")*'
        self.missing_image = re.compile(rf'<img{attributes} src="data:{self.word},(?P<at>\d+)"{attributes}>')

    def markdown(self, source: str, attachments: Mapping[str, Any] | None = None) -> Markup:
        return self.clean(str(self.parser(self.without_maths(source))), attachments)

    def clean(self, markup: str, attachments: Mapping[str, Any] | None = None, *, styles: bool = False) -> Markup:
        """Keep only what shows and cannot act, with every tag closed and every image embedded."""

        def checked(tag: str, attribute: str, value: str) -> str | None:
            value = self.as_written(value)
            if attribute == "src":
                return self.embedded(value, attachments or {})
            return None if attribute == "href" and re.match(r"\W*data:", "".join(value.split()), re.I) else value

        markup = re.sub("<caption>", lambda tag: tag[0] + str(self.label("Table")), markup)
        cleaned = nh3.clean(
            markup,
            tags=TAGS | {"style"} if styles else TAGS,
            clean_content_tags={"script"} if styles else {"script", "style"},
            attributes={"*": set(ATTRIBUTES.split())},
            attribute_filter=checked,
            url_schemes={"http", "https", "mailto", "data", "attachment"},
        )
        return Markup(self.missing_image.sub(self._in_place_of_image, cleaned))

    def output(self, markup: str) -> Markup:
        """Clean a cell's HTML output. If a script was to draw all of it, say that it is missing."""
        cleaned = self.clean(markup, styles=True)
        is_blank = not nh3.clean(cleaned, tags={"img", "svg"}, clean_content_tags={"style"}).strip()
        return self.unshown("a script") if is_blank and "<script" in markup.lower() else cleaned

    def unshown(self, kind: str) -> Markup:
        note = f"An output is not shown, as a page runs no script and fetches nothing. It is {kind}."
        self.notes.append(note)
        return Markup('<p class="unshown">{}</p>').format(note)

    def _in_place_of_image(self, tag: re.Match[str]) -> str:
        alt = re.search(r' alt="([^"]*)"', tag[0])
        words = html.unescape(alt[1]) if alt else ""
        name = PureWindowsPath(self.missing[int(tag["at"])]).name  # A page gets passed on, so it names no folder.
        note = f"{words} (The image {name} is not shown: attach it, or put it in the notebook's folder.)"
        return f'<span class="unshown">{html.escape(note.strip())}</span>'

    def label(self, kind: str) -> Markup:
        self.seen[f"{kind} number"] += 1
        return Markup('<span class="label">{} {}.</span> ').format(kind, self.seen[f"{kind} number"])

    def embedded(self, source: str, attachments: Mapping[str, Any]) -> str:
        name = unquote(source)
        if source.startswith("data:"):
            return source
        for key, bundle in attachments.items():
            for kind, content in bundle.items():
                if name == f"attachment:{unquote(key)}":
                    return data_uri(kind, content.encode()) if "<" in content else f"data:{kind};base64,{content}"
        path = self.folder / name
        kind = mimetypes.guess_file_type(name)[0] or ""
        with suppress(OSError, ValueError):
            if kind.startswith("image/") and path.resolve().is_relative_to(self.folder):
                return data_uri(kind, path.read_bytes())
        self.notes.append(
            f"This image is not shown, as it is not attached or in or below the notebook's folder: {name}"
        )
        self.missing.append(name)
        return f"data:{self.word},{len(self.missing) - 1}"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return mistune.HTMLRenderer.image(self, text, url, title)  # `clean` embeds it, as it does any <img>.

    def block_code(self, code: str, info: str | None = None) -> str:
        return super().block_code(self.as_written(code), info)

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        """Give each heading the anchor that JupyterLab gives it."""
        words = Markup(text).striptags()
        anchor = self.as_written(words).replace(" ", "-")
        self.seen[anchor] += 1
        if self.seen[anchor] > 1:
            anchor += f"-{self.seen[anchor]}"
        if level == 2:
            self.contents.append((anchor, words))
        return f'<h{level} id="{html.escape(anchor)}">{text}</h{level}>\n'

    def without_maths(self, text: str) -> str:
        def lift(match: re.Match[str]) -> str:
            if match.lastgroup in (None, "fence", "tag"):
                return match[0]
            self.formulas.append(match)
            return f"{self.word}{len(self.formulas) - 1}x"

        return MATHS.sub(lift, text)

    def as_written(self, text: str) -> str:
        return re.sub(rf"{self.word}(\d+)x", lambda place: self.formulas[int(place[1])][0], text)

    def typeset(self, page: str) -> str:
        """Convert the page's formulas together, so that macros last, and equations are numbered and referred to."""
        parts = re.split(rf"{self.word}(\d+)x", page)
        formulas = [self.formulas[int(place)] for place in parts[1::2]]
        parts[1::2] = map(self._shown, formulas, CONVERTER.convert_all(list(map(_snippet, formulas))), strict=True)
        return "".join(parts)

    def _shown(self, formula: re.Match[str], mathml: str) -> str:
        written = " ".join(formula[formula.lastgroup or 0].split())
        if fault := FAULT.search(mathml):
            reason = html.unescape(fault[1])
            reason += "".join(f" Use {new}." for old, new in REPLACEMENTS.items() if f'"{old}' in reason)
            self.notes.append(f"This formula is shown as text: {written} ({reason})")
            return f'<code class="bad-formula">{html.escape(written)}</code> <small>({html.escape(reason)})</small>'
        if ">(??)<" in mathml:
            self.notes.append(f"No equation has the label that this refers to: {written}")
        return f'<span class="equation" tabindex="0">{mathml}</span>' if 'display="block"' in mathml else mathml


def _snippet(formula: re.Match[str]) -> tuple[str, bool]:
    """Return the TeX, and whether it stands on a line of its own. If it does, it gets a number."""
    kind = formula.lastgroup or 0
    # JupyterLab lets a macro take any name, such as \R, whether or not it is taken.
    tex = DEFINITION.sub(r"\\def\1{}\\renewcommand{\1}", formula[kind])
    only_defines = r"\def" in tex and re.fullmatch("<math[^>]*></math>", CONVERTER.convert_all([(tex, False)])[0])
    if kind in ("inline", "round", "reference") or only_defines:
        return tex, False
    return tex if NUMBERS_ITSELF.search(tex) else f"\\begin{{equation}}{tex}\n\\end{{equation}}", True
