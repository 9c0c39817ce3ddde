"""Every name that the app takes from Streamlit beyond its documented API. A test fails when one of them moves."""

from collections.abc import Sequence
from typing import Any

from plotly.graph_objects import Figure
from streamlit import config, net_util
from streamlit.runtime.scriptrunner import get_script_run_ctx


def came_by_back_or_forward() -> bool:
    """Tell whether the browser's Back or Forward button started this run."""
    context = get_script_run_ctx()
    return context is not None and context.is_history_navigation


def is_serving_a_page() -> bool:
    return get_script_run_ctx(suppress_warning=True) is not None


def limit_uploads(megabytes: int) -> None:
    """Set the limit that the server enforces. An uploader's own `max_upload_size` binds only the browser."""
    config.set_option("server.maxUploadSize", megabytes)


def stay_offline() -> None:
    """Stop Streamlit from asking an outside service for this machine's IP before it refuses a foreign websocket."""
    net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def run_command(arguments: Sequence[str]) -> None:
    """Run the `streamlit` command in this process."""
    from streamlit.web.cli import main

    main(list(arguments), prog_name="streamlit")


class UncheckedFigure(Figure):  # type: ignore[misc]
    """Carries a dict past `st.plotly_chart`, which validates a dict but not a Figure.

    Validation takes most of a chart's time, so the tests validate every chart instead.
    """

    def __init__(self, spec: dict[str, Any]) -> None:
        self._spec = spec

    def to_dict(self) -> dict[str, Any]:
        return self._spec
