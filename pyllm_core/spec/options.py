"""What an option's declaration holds beside its type and range. Controls, links and tests are all derived from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from pyllm_core.text.translation import N_, _

Group = Literal["ffn", "experts", "attention", "norm", "weights", "input", "model", "traits"]
GROUPS: dict[Group, str] = {
    "ffn": "FFN",
    "experts": N_("Mixture of experts"),
    "attention": N_("Attention"),
    "norm": N_("Norm and residual"),
    "weights": N_("Weights"),
    "input": N_("Input and device"),
    "model": N_("Whole model"),
    "traits": N_("Counted, but not run"),
}


@dataclass(frozen=True, eq=False)
class Option:
    """Describes an option for people. It goes into the `Annotated` type of the option's field."""

    label: str
    group: Group | None = None
    """The section of the sidebar that has its control. Without one, a page draws the control itself."""
    step: float = 1
    names: Mapping[Any, str] = field(default_factory=dict)
    """What its values are called, where that differs from how a link writes them."""
    needs: str | None = None
    """Another option that must be on for this one to have an effect."""
    resets: tuple[str, ...] = ()
    """Options that go back to automatic when this one changes."""
    large: bool = False
    """Whether people write its values as 8k or 1M."""
    thousand: int = 1024
    """What the k in such a value stands for."""

    def name_of(self, value: Any) -> str:
        """Return what a value is called, in the reader's language."""
        return _(self.names[value]) if value in self.names else str(value)


class Allowed(NamedTuple):
    """The values that an option's type allows."""

    choices: tuple[str, ...]
    bounds: tuple[float, float] | None
    whole: bool
    switch: bool
    optional: bool
    many: bool
    length: int | None
    """The most characters that its text may have, if it is free text."""

    @classmethod
    def from_schema(cls, schema: Mapping[str, Any]) -> "Allowed":
        """Read them from the type's JSON schema."""
        forms = {form["type"]: form for form in schema.get("anyOf", [schema])}
        number = forms.get("integer") or forms.get("number")
        text = forms["array"]["items"] if "array" in forms else forms.get("string", {})
        return cls(
            choices=tuple(schema.get("enum") or text.get("enum", ())),
            bounds=(number["minimum"], number["maximum"]) if number else None,
            whole="integer" in forms,
            switch="boolean" in forms,
            optional="null" in forms,
            many="array" in forms,
            length=text.get("maxLength"),
        )
