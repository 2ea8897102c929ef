"""Reading the manual's Markdown into pages and sections, and searching them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from textwrap import shorten

from markdown_it import MarkdownIt
from markdown_it.token import Token

# In the order of the contents. A page that is not here comes last, under its own title.
SHORT_TITLES = {
    "guide.md": "From a file to a report",
    "examples.md": "Worked examples",
    "glossary.md": "Glossary",
    "data.md": "Data",
    "stops.md": "When the data stop an analysis",
    "sensitivity.md": "Choosing the sensitivity settings",
    "outcomes.md": "Times, counts and grades",
    "clusters.md": "Clusters, weights and imputations",
    "mediators.md": "Several mediators, and moderators",
    "combinations.md": "What combines with what",
    "reports.md": "Reports",
    "figures.md": "Figures",
    "planning.md": "Planning a trial",
    "interfaces.md": "Command line and Python",
    "api.md": "API reference",
    "method.md": "The method",
    "regression.md": "The regression model",
    "scoring.md": "The model for other outcomes",
    "paths.md": "The model for several mediators",
    "validation.md": "Validation",
    "performance.md": "Performance",
    "install.md": "Installing",
    "architecture.md": "Architecture",
}
EXCERPT, BEFORE_HIT = 110, 25  # in characters
SHORT_TERM = 2


@dataclass(frozen=True)
class Section:
    page: str  # the file's name
    anchor: str
    title: str
    level: int
    text: str

    @property
    def address(self) -> str:
        return f"{self.page}#{self.anchor}"

    def excerpt(self, terms: list[str]) -> str:
        """Around the whole phrase if it is there, or else around a term."""
        at = next((at for term in (" ".join(terms), *terms) if (at := self.text.lower().find(term)) >= 0), 0)
        start = self.text.rfind(" ", 0, max(at - BEFORE_HIT, 0)) + 1
        return "…" * (start > 0) + shorten(self.text[start : start + 2 * EXCERPT], EXCERPT, placeholder="…")


@dataclass(frozen=True)
class ManualPage:
    title: str
    html: str
    sections: tuple[Section, ...]


def folder() -> Path:
    """The wheel carries docs/ among the resources. An editable install reads the checkout's."""
    packaged = Path(str(files("dpmed_resources") / "manual"))
    return packaged if packaged.is_dir() else Path(__file__).parents[2] / "docs"


def _plain(inline: Token) -> str:
    return "".join(" " if part.type == "softbreak" else part.content for part in inline.children or ())


def _slug(title: str) -> str:
    """As GitHub makes it, so that one link serves in both places."""
    return re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")


def _sections(name: str, tokens: list[Token]) -> Iterable[Section]:
    """Each heading's token is given its anchor on the way."""
    starts = [at for at, token in enumerate(tokens) if token.type == "heading_open"]
    used = Counter[str]()
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=True):
        heading, title = tokens[start], _plain(tokens[start + 1])
        anchor = f"{_slug(title)}-{repeats}" if (repeats := used[_slug(title)]) else _slug(title)
        used[_slug(title)] += 1
        heading.attrSet("id", anchor)
        body = (_plain(each) if each.type == "inline" else each.content for each in tokens[start + 2 : end])
        yield Section(name, anchor, title, int(heading.tag[1]), " ".join(" ".join(body).split()))


def _read(path: Path) -> ManualPage:
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    tokens = markdown.parse(re.sub(r"(?m)^<!--.*-->$", "", path.read_text(encoding="utf-8")))
    sections = tuple(_sections(path.name, tokens))
    html = markdown.renderer.render(tokens, markdown.options, {})
    html = re.sub(r">(\w+\.md)</a>", lambda link: f">{SHORT_TITLES.get(link[1], link[1])}</a>", html)
    html = html.replace("<table>", "<table border='1' cellpadding='5'>")  # far quicker than a style for each cell
    # Qt pads a table's cells, but not a block of text.
    html = html.replace("<pre>", "<table width='100%'><tr><td class='code'><pre>")
    html = html.replace("\n</code></pre>", "</code></pre></td></tr></table>").replace("<p><img", "<p class='art'><img")
    return ManualPage(SHORT_TITLES.get(path.name, sections[0].title), html, sections)


@cache
def read_manual() -> dict[str, ManualPage]:
    """By the files' names, in the order of the contents."""
    found = {path.name: path for path in sorted(folder().glob("*.md"))}
    return {name: _read(found[name]) for name in dict.fromkeys([*SHORT_TITLES, *found]) if name in found}


def terms_of(query: str) -> list[str]:
    """Its words, with those in quotation marks kept together."""
    return [phrase or word for phrase, word in re.findall(r'"([^"]+)"|([^\s"]+)', query.lower())]


def pattern_of(term: str) -> str:
    """A term starts a word. A very short one is the whole word, or "as" would light up half the page."""
    return rf"(?<![^\W_]){re.escape(term)}" + r"(?![^\W_])" * (len(term) <= SHORT_TERM)


def _holds(text: str, term: str) -> bool:
    return bool(re.search(pattern_of(term), text, re.IGNORECASE))


def search(query: str) -> list[Section]:
    """The sections that hold every term. First come those with most in their heading, then the whole phrase."""
    terms = terms_of(query)
    sections = (section for page in read_manual().values() for section in page.sections)
    found = [each for each in sections if terms and all(_holds(f"{each.title} {each.text}", term) for term in terms)]
    return sorted(
        found,
        key=lambda each: (-sum(_holds(each.title, term) for term in terms), " ".join(terms) not in each.text.lower()),
    )
