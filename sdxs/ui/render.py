"""The templates. Whatever is put into one is escaped, unless it is `Markup` of our own making."""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from urllib.parse import urlencode

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from sdxs.protocol.terms import MEANING, Dimension, State
from sdxs.ui import markup, words

STATIC = Path(__file__).with_name("static")


def render(macro: str, /, *args: object, **values: object) -> Markup:
    """Call a macro, named as "file.macro"."""
    file, name = macro.split(".")
    return Markup(getattr(_environment().get_template(f"{file}.html").module, name)(*args, **values))


@cache
def stylesheet() -> str:
    return "".join(path.read_text(encoding="utf-8") for path in sorted(STATIC.glob("*.css")))


def href(page: str, /, **query: object) -> str:
    """A link from one page to another."""
    given = {name: value for name, value in query.items() if value not in (None, "", (), [])}
    return f"./{page}?{urlencode(given, doseq=True)}".rstrip("?")


def _time(moment: datetime | None) -> Markup:
    """In UTC; the browser puts it into the viewer's zone."""
    if moment is None:
        return Markup()
    moment = moment.astimezone(UTC)
    return Markup('<time datetime="{}">{}</time>').format(moment.isoformat(), f"{moment:%Y-%m-%d %H:%M} UTC")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(MEANING=MEANING, Dimension=Dimension, State=State, words=words, href=href)
    environment.filters.update(
        time=_time,
        gist=markup.gist,
        shorten=markup.shorten,
        prose=markup.prose,
        plain=markup.plain,
        count=words.count,
        brief_number=words.brief_number,
        money=words.money,
        duration=words.duration,
    )
    return environment
