"""HTML and SVG elements, in which text is escaped unless it is already markup."""

from collections.abc import Iterable
from html import escape

from markupsafe import Markup

_VOID = {"img", "meta", "link", "br"}


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """Children may be nested lists, and None. `class_` is `class`, and `aria_label` is `aria-label`."""
    pairs = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(_text(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{pairs}>" if name in _VOID else f"<{name}{pairs}>{_inner(children)}</{name}>")


def joined(*children: object) -> Markup:
    return Markup(_inner(children))


def _inner(child: object) -> str:
    if isinstance(child, str):
        return child if isinstance(child, Markup) else escape(child, quote=False)
    if isinstance(child, Iterable):
        return "".join(map(_inner, child))
    return "" if child is None else escape(_text(child))


def _text(value: object) -> str:
    return f"{value:.3f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
