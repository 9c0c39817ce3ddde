"""What the present page is about. The heading, tables, CSV files, the script and Share all say it from here."""

from typing import NamedTuple

from pyllm_core.pretrained import on_disk, read_config
from pyllm_core.spec import ModelConfig, Refusal, Setup
from pyllm_core.text.translation import _
from pyllm_ui.server import models
from pyllm_ui.state import own_text, session
from pyllm_ui.state.naming import design_name
from pyllm_ui.state.schema import b_options


class About(NamedTuple):
    """Plain text, which may hold the visitor's own words. A field is empty where it does not apply."""

    model: str = ""
    scope: str = ""
    weights: str = ""
    text: str = ""

    def labelled(self) -> dict[str, str]:
        titles = (_("Model"), _("Scope"), _("Weights"), _("Input"))
        return {title: value for title, value in zip(titles, self, strict=True) if value}


def weights_in_use() -> str:
    """Return whose weights the page runs: "random", "pretrained" or "trained"."""
    entry = session.page()
    if entry.takes_weights:
        return session.state().inspection.weights
    return {"pretrained": "pretrained", "race": "trained"}.get(entry.subject, "random")


def names_of_a_and_b() -> tuple[str, str]:
    a = session.visit().options
    b = b_options(a)
    # B is named after A's preset unless it has one of its own.
    b["preset"] = b["preset"] or a["preset"]
    return f"A: {design_name(a)}", f"B: {design_name(b)}"


def _contender() -> tuple[str, ModelConfig] | None:
    state = session.state()
    contenders = list(state.race.contenders().items())
    if not contenders:
        return None
    name, model = contenders[min(state.inspection.contender, len(contenders) - 1)]
    return _("{contender}, from the race", contender=state.race.label(name)), model


def _pretrained_name() -> str:
    name = models.named(session.state().inspection.model)
    return name.split("/")[-1] if name else ""


def _trained_model() -> ModelConfig | None:
    """Return the design of the trained model that the page runs, if it is known without a download."""
    if weights_in_use() == "trained":
        contender = _contender()
        return contender[1] if contender else None
    try:
        name = models.named(session.state().inspection.model)
        folder = on_disk(models.listed()[name]) if name else None
        return read_config(folder) if folder else None
    except Refusal:
        return None


def _training_text() -> str:
    if own := own_text.in_use(session.state()):
        return own.name
    return _("an uploaded text") if session.state().corpus else _("Python's documentation")


def _trained() -> About:
    """Describe a trained model as a whole."""
    state = session.state()
    if weights_in_use() == "pretrained":
        return About(_pretrained_name(), _("Whole model"), _("Published weights"), state.inspection.text)
    source = _training_text()
    contender = _contender()
    weights = _("Trained on {source}, from seed {seed}", source=source, seed=state.run.seed)
    return About(
        contender[0] if contender else "", _("Whole model"), weights, _("The last tenth of {source}", source=source)
    )


def _trained_layer() -> About:
    about, model = _trained(), _trained_model()
    if weights_in_use() == "trained":
        about = about._replace(text=_("The end of the held-out text"))
    layer = _("Layer {layer}", layer=session.state().inspection.layer_of(model)) if model else _("One block")
    return about._replace(scope=layer)


def _random(model: str, scope: str) -> About:
    run = session.state().run
    weights = _("Random weights, seed {seed}", seed=run.seed)
    text = _("{batch:,} × {tokens:,} random tokens in {dtype}", batch=run.batch, tokens=run.tokens, dtype=run.dtype)
    return About(model, scope, weights, text)


def page() -> About:
    state, entry = session.state(), session.page()
    name, one_block, whole_model = design_name(session.visit().options), _("One block"), _("Whole model")
    # Where a page has the choice between a block and the whole model, its first view has it.
    first_view = state.display.view in (None, next(iter(entry.views), None))
    counted = whole_model if first_view and state.display.scope == "model" else one_block
    match entry.subject:
        case "block":
            return _random(name, one_block) if weights_in_use() == "random" else _trained_layer()
        case "counts":
            return About(name, counted)
        case "model":
            return About(name, whole_model)
        case "pair":
            both = " · ".join(names_of_a_and_b())
            return About(both, counted) if first_view else _random(both, one_block)
        case "stack":
            return _random(name, _("A stack of {depth} blocks", depth=state.deep_stack.depth))
        case "pretrained":
            return _trained()
        case "race":
            size = _(
                "Byte-level models: depth {layers}, width {width}", layers=state.race.layers, width=state.race.width
            )
            return _trained()._replace(model=size)
        case "lesson":
            return About()


def block() -> tuple[About, Setup] | None:
    """Return the one block that stands for this page in an exported script, or None if it is not known yet."""
    state = session.state()
    if weights_in_use() == "random":
        return About(design_name(session.visit().options), _("One block")), state.setup
    if (model := _trained_model()) is None:
        return None
    design = model.block
    if session.page().takes_weights:
        design = design.replace(**state.design.block.dropout.options())
    setup = Setup(block=design, run=state.run.replace(causal=True, dtype="float32"))
    return About(_trained().model, _("One block")), setup
