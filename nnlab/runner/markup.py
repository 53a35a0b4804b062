"""Markdown to HTML, with TeX turned into MathML so that the page needs no script and no network."""

import html
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markupsafe import Markup
from math_core import LatexError, LatexToMathML
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

IMAGE_SOURCE = re.compile(r"""(<img\b[^>]*?\ssrc\s*=\s*)(["'])(.*?)\2""", re.IGNORECASE)


class Renderer(IPythonRenderer):
    """Renders one page: it numbers the equations and figures, and collects headings and faults."""

    def __init__(self, folder: Path) -> None:
        super().__init__(escape=False, embed_images=True, path=str(folder))
        self.converter = LatexToMathML(fancy_error=False)
        self.parser = MarkdownWithMath(renderer=self)
        self.headings: list[tuple[str, str]] = []
        self.notes: list[str] = []
        self.equations = self.figures = 0

    def markdown(self, source: str, attachments: Any = None) -> Markup:
        self.attachments = attachments or {}
        return Markup(self.parser.render(source))

    def numbered(self, markup: str) -> Markup:
        def label(_: re.Match[str]) -> str:
            self.figures += 1
            return f'<figcaption><span class="label">Figure {self.figures}.</span> '

        return Markup(re.sub("<figcaption>", label, markup))

    def heading(self, text: str, level: int, **attrs: Any) -> str:
        if level != 2:
            return f"<h{level}>{text}</h{level}>\n"
        words = Markup(text).striptags()
        anchor = "-".join(re.findall(r"\w+", words.lower())) or "section"
        anchor += f"-{len(self.headings)}" * any(anchor == taken for taken, _ in self.headings)
        self.headings.append((anchor, words))
        return f'<h2 id="{anchor}">{text}</h2>\n'

    def _math(self, body: str, *, display: bool) -> str:
        try:
            return self.converter.convert_with_local_state(body, displaystyle=display)
        except LatexError as error:
            self.notes.append(f"This formula is shown as text: {' '.join(body.split())} ({error})")
            return f'<code class="bad-formula">{html.escape(body)}</code>'

    def inline_math(self, body: str) -> str:
        return self._math(body, display=False)

    def block_math(self, body: str) -> str:
        self.equations += 1
        formula = f'<span class="formula" tabindex="0">{self._math(body, display=True)}</span>'
        return f'<span class="equation">{formula}<span class="label">({self.equations})</span></span>'

    def latex_environment(self, name: str, body: str) -> str:
        # The page numbers equations itself, so LaTeX's own numbering is switched off.
        name += "*" * (name in ("align", "equation", "gather", "multline"))
        return self.block_math(f"\\begin{{{name}}}{body}\\end{{{name}}}")

    def _html_embed_images(self, html: str) -> str:
        """Change image sources alone. nbconvert parses each tag by itself, and so turns <b> into <b></b>."""
        return IMAGE_SOURCE.sub(lambda img: f'{img[1]}"{self._src_to_base64(img[3]) or img[3]}"', html)

    def _src_to_base64(self, src: str) -> str | None:
        """Embed an image file. Unlike nbconvert, take %20 for a space, and say when it cannot be shown."""
        embedded = None if src.startswith("data:") else super()._src_to_base64(unquote(src))
        if embedded is None and not src.startswith("data:"):
            self.notes.append(f"This image is not shown, as it is not a file in or below the notebook's folder: {src}")
            return "data:image/png;base64,"
        return embedded
