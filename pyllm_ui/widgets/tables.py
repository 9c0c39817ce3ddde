"""Tables and headline figures, as plain HTML that scales with the page and that screen readers can read."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from html import escape
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from pyllm_core.frames import tensor_frame
from pyllm_core.plots.palette import COLOURS
from pyllm_core.spec import Part, total
from pyllm_core.text.translation import _
from pyllm_ui.widgets import about
from pyllm_ui.widgets.about import About

Row = Sequence[Any]
whole = "{:,}".format


class Column(NamedTuple):
    """How to show one column of a DataFrame.

    A column of figures has a function to `write` them, and aligns right. `names` has the English label of each key
    in a column of keys.
    """

    title: str
    write: Callable[[Any], str] | None = None
    names: Mapping[Any, str] | None = None


def swatch(component: str) -> str:
    return f'<i class="swatch" style="background:{COLOURS[component]}"></i>'


def _rows(frame: pd.DataFrame, columns: Mapping[str, Column]) -> list[Row]:
    """Return the chosen columns' cells, row by row. The frame's index counts as a column."""
    chosen = []
    for key, column in columns.items():
        cells = (frame.index if key == frame.index.name else frame[key]).to_numpy()
        chosen.append([_(column.names[cell]) for cell in cells] if column.names else cells)
    return list(zip(*chosen, strict=True))


def _as_text(cell: Any) -> Any:
    """Stop a spreadsheet from running a text such as =cmd as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_csv(titles: Sequence[str], rows: Sequence[Row], context: Mapping[str, str] | None = None) -> bytes:
    """Write the numbers unrounded, and each item of `context` as one more column.

    The byte order mark makes Excel read Chinese correctly.
    """
    context = context or {}
    cells = [[_as_text(cell) for cell in (*row, *context.values())] for row in rows]
    text: str = pd.DataFrame(cells, columns=[*titles, *context], dtype=object).to_csv(index=False)
    return text.encode("utf-8-sig")


def _html_row(tag: str, cells: Sequence[str], columns: Sequence[Column]) -> str:
    kinds = [' class="num"' if column.write else "" for column in columns]
    return "<tr>" + "".join(f"<{tag}{kind}>{cell}</{tag}>" for cell, kind in zip(cells, kinds, strict=True)) + "</tr>"


def _html_body(rows: Sequence[Row], columns: Sequence[Column], components: Sequence[str]) -> str:
    lines = []
    for index, row in enumerate(rows):
        texts = [column.write(cell) if column.write else str(cell) for column, cell in zip(columns, row, strict=True)]
        cells = list(map(escape, texts))
        if index < len(components):
            cells[0] = swatch(components[index]) + cells[0]
        lines.append(_html_row("td", cells, columns))
    return "".join(lines)


def table(
    key: str,
    caption: str,
    frame: pd.DataFrame,
    columns: Mapping[str, Column],
    components: Sequence[str] = (),
    totals: Mapping[str, Any] | None = None,
    subject: About | None = None,
) -> None:
    """Draw some columns of a DataFrame, with a button that saves them as CSV.

    `components` colours the rows, and `totals` fills a last row. The table is about what its page is about, unless
    `subject` says otherwise.
    """
    subject = about.page() if subject is None else subject
    rows, shown, classes = _rows(frame, columns), list(columns.values()), []
    if totals:
        rows.append([_("Total"), *(totals.get(name, "") for name in list(columns)[1:])])
        classes.append("with-total")
    if sum(column.write is None for column in shown) > 2:
        classes.append("wordy")

    titles = [column.title for column in shown]
    subtitle = " · ".join(filter(None, (subject.model, subject.scope)))
    st.html(
        f'<div class="table" tabindex="0" role="group" aria-label="{escape(caption)}">'
        f'<table class="{" ".join(classes)}"><caption>{escape(caption)} <small>{escape(subtitle)}</small></caption>'
        f"<thead>{_html_row('th', list(map(escape, titles)), shown)}</thead>"
        f"<tbody>{_html_body(rows, shown, components)}</tbody></table></div>"
    )
    st.download_button(
        "CSV",
        partial(as_csv, titles, rows, subject.labelled()),
        f"{key}.csv",
        "text/csv",
        key=f"csv_{key}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
        size="small",
    )


def tensors(parts: list[Part]) -> None:
    """Draw the table of every parameter tensor."""
    columns = {
        "tensor": Column(_("Tensor")),
        "shape": Column(_("Shape")),
        "formula": Column(_("Formula")),
        "parameters": Column(_("Parameters"), whole),
    }
    components = [part.component for part in parts]
    table("tensors", _("Every tensor"), tensor_frame(parts), columns, components, {"parameters": total(parts)})


def headlines(*figures: tuple[str, str, str | None], wide: bool = False) -> None:
    """Draw a row of large figures, each a label, a value and perhaps a component. `wide` suits long values."""
    items = "".join(
        f"<div><dt>{swatch(component) if component else ''}{escape(label)}</dt><dd>{escape(value)}</dd></div>"
        for label, value, component in figures
    )
    classes = "headlines wide" if wide else "headlines"
    st.html(f'<dl class="{classes}">{items}</dl>')
