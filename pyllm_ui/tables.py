"""Tables and headline figures, as plain HTML that scales with the page and that screen readers can read."""

import csv
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from html import escape
from io import StringIO
from typing import Any, NamedTuple

import streamlit as st

from pyllm_core.spec import Part
from pyllm_core.spec import total as count
from pyllm_ui import about
from pyllm_ui.about import About
from pyllm_ui.formats import product, shape
from pyllm_ui.language import _
from pyllm_ui.palette import COLOURS


class Column(NamedTuple):
    """Numbers come with the function that writes them, and align right."""

    title: str
    write: Callable[[Any], str] | None = None


def swatch(component: str) -> str:
    return f'<i class="swatch" style="background:{COLOURS[component]}"></i>'


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a token such as =cmd as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_csv(titles: Sequence[str], rows: Sequence[Sequence[Any]], context: Mapping[str, str] | None = None) -> bytes:
    """Write the numbers unrounded, and each item of `context` as one more column.

    The byte order mark makes Excel read Chinese correctly.
    """
    context, text = context or {}, StringIO()
    lines = [[*titles, *context], *([*row, *context.values()] for row in rows)]
    csv.writer(text).writerows([_as_text(cell) for cell in line] for line in lines)
    return text.getvalue().encode("utf-8-sig")


def table(
    key: str,
    caption: str,
    columns: Sequence[Column],
    rows: Sequence[Sequence[Any]],
    components: Sequence[str] = (),
    total: bool = False,
    subject: About | None = None,
) -> None:
    """`components` colours the first rows; `total` sets the last one apart.

    The table is about what its page is about, unless `subject` says otherwise.
    """
    subject = about.page() if subject is None else subject
    subtitle = escape(" · ".join(filter(None, (subject.model, subject.scope))))
    kinds = [' class="num"' if column.write else "" for column in columns]
    head = "".join(f"<th{kind}>{escape(column.title)}</th>" for column, kind in zip(columns, kinds, strict=True))
    body = []
    for index, row in enumerate(rows):
        cells = [escape(c.write(value) if c.write else value) for c, value in zip(columns, row, strict=True)]
        if index < len(components):
            cells[0] = swatch(components[index]) + cells[0]
        body.append(
            "<tr>" + "".join(f"<td{kind}>{cell}</td>" for cell, kind in zip(cells, kinds, strict=True)) + "</tr>"
        )
    looks = "with-total " * total + "wordy" * (kinds.count("") > 2)
    st.html(
        f'<div class="table" tabindex="0" role="group" aria-label="{escape(caption)}">'
        f'<table class="{looks}"><caption>{escape(caption)} <small>{subtitle}</small></caption>'
        f"<thead><tr>{head}</tr></thead><tbody>{''.join(body)}</tbody></table></div>"
    )
    save = partial(as_csv, [column.title for column in columns], rows, subject.labelled())
    st.download_button(
        "CSV",
        save,
        f"{key}.csv",
        "text/csv",
        key=f"csv_{key}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
        size="small",
    )


def tensors(parts: Sequence[Part]) -> None:
    def formula(part: Part) -> str:
        return product(
            [*[("layers", part.copies)] * (part.copies > 1), *(f for axis in part.axes for f in axis.items())]
        )

    rows = [(part.name, shape(part.shape), formula(part), part.count) for part in parts]
    columns = [Column(_("Tensor")), Column(_("Shape")), Column(_("Formula")), Column(_("Parameters"), "{:,}".format)]
    colours = [part.component for part in parts]
    table("tensors", _("Every tensor"), columns, [*rows, (_("Total"), "", "", count(parts))], colours, total=True)


def headlines(*figures: tuple[str, str, str | None], wide: bool = False) -> None:
    """A row of large figures, each a label, a value and perhaps a component. `wide` makes room for long values."""
    items = "".join(
        f"<div><dt>{swatch(component) if component else ''}{escape(label)}</dt><dd>{escape(value)}</dd></div>"
        for label, value, component in figures
    )
    st.html(f'<dl class="headlines{" wide" * wide}">{items}</dl>')
