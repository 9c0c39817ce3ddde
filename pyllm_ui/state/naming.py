"""What a design is called, and whether it still is the preset or the imported model that it began as."""

from collections.abc import Mapping
from typing import Any

from pyllm_core.spec import PRESETS, ModelConfig
from pyllm_core.spec.variants import VARIANT_LABELS
from pyllm_core.text.translation import _
from pyllm_ui.state.schema import starting_point


def is_edited(options: Mapping[str, Any]) -> bool:
    start = starting_point(options["preset"], options["imported"])
    return any(options[key] != start[key] for key in ModelConfig.option_fields())


def design_name(options: Mapping[str, Any]) -> str:
    """Name a design after its preset or imported model, and say whether it still is that. The name is plain text."""
    if options["imported"]:
        name = options["imported_name"] or _("Imported model")
    elif options["preset"]:
        name = _(PRESETS[options["preset"]].title)
    else:
        return _("{ffn}, width {width:,}", ffn=_(VARIANT_LABELS[options["ffn"]]), width=options["n_embed"])
    if is_edited(options):
        return _("{preset}, with your changes", preset=name)
    return str(name)
