"""Results and counts as pandas DataFrames."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from pyllm_core.spec import Part, by_component, total
from pyllm_core.spec.sizing import Term
from pyllm_core.text.formats import product, shape

if TYPE_CHECKING:
    from pandas import DataFrame


def frame(index: Mapping[str, Iterable[Any]], /, **columns: Any) -> "DataFrame":
    """Return a DataFrame of the columns. `index` has the name and the row labels of each level of its index."""
    # pandas takes a third of a second to import, which only those who ask for a frame should pay.
    import pandas as pd

    levels = [pd.Index(list(labels), name=name) for name, labels in index.items()]
    return pd.DataFrame(columns, index=levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels))


def frame_of_records(name: str, records: Mapping[Any, Any]) -> "DataFrame":
    """Return a DataFrame with one row for each named tuple, and one column for each of their fields."""
    fields = next(iter(records.values()))._fields
    return frame({name: records}, **{field: [getattr(each, field) for each in records.values()] for field in fields})


def frame_of_grid(values: Any, axes: Iterable[str], column: str, /, **labels: Any) -> "DataFrame":
    """Return a DataFrame with one row for each cell of an array. An axis counts from 0 unless it is given labels."""
    import pandas as pd

    names = list(axes)
    levels = [labels.get(name, range(size)) for name, size in zip(names, values.shape, strict=True)]
    return pd.DataFrame({column: values.ravel()}, index=pd.MultiIndex.from_product(levels, names=names))


def component_frame(parts: list[Part]) -> "DataFrame":
    """Return the parameters of each component, and their share of all."""
    counts, everything = by_component(parts), total(parts)
    return frame({"component": counts}, parameters=[*counts.values()], share=[n / everything for n in counts.values()])


def _formula(part: Part) -> str:
    factors = [factor for axis in part.axes for factor in axis.items()]
    return product([("layers", part.copies), *factors] if part.copies > 1 else factors)


def tensor_frame(parts: list[Part]) -> "DataFrame":
    """Return every parameter tensor with its shape, its count, and the formula that gives the count."""
    return frame(
        {"tensor": [part.name for part in parts]},
        shape=[shape(part.shape) for part in parts],
        formula=[_formula(part) for part in parts],
        parameters=[part.count for part in parts],
    )


def term_frame(terms: list[Term]) -> "DataFrame":
    """Return each term of a count of FLOPs or bytes, with its formula."""
    formulas = [product(term.factors.items()) for term in terms]
    return frame({"term": [term.name for term in terms]}, formula=formulas, value=[term.value for term in terms])
