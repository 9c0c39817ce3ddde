"""Random options, derived from their declarations."""

from hypothesis import strategies as st

from pyllm_core.spec import BlockConfig
from pyllm_core.spec.repair import repair


def values(allowed, numbers=None):
    """Any value that an option allows. `numbers` replaces its range."""
    forms = []
    if allowed.optional:
        forms.append(st.none())
    if allowed.switch:
        forms.append(st.booleans())
    if allowed.choices:
        choice = st.sampled_from(allowed.choices)
        forms.append(st.frozensets(choice) if allowed.many else choice)
    if allowed.length:
        forms.append(st.text(max_size=min(30, allowed.length)))
    if allowed.bounds:
        number = st.integers if allowed.whole else st.floats
        forms.append(number(*allowed.bounds) if numbers is None else numbers)
    return st.one_of(forms)


def modest(config, key):
    """Values of an option that keep a block small and its numbers well within float32."""
    allowed, default = config.allowed(key), config().options()[key]
    if not allowed.bounds:
        return values(allowed)
    low, high = allowed.bounds
    if allowed.whole:
        return values(allowed, st.just(int(low)) | st.integers(int(low), int(min(high, max(low + 8, 24)))))
    usual = high / 4 if isinstance(default, bool) else default
    return values(allowed, st.just(usual) | st.floats(max(low, usual / 4), min(high, usual * 2)))


blocks = st.fixed_dictionaries({key: modest(BlockConfig, key) for key in BlockConfig.option_fields()}).map(
    lambda options: BlockConfig.of(**repair(options))
)
