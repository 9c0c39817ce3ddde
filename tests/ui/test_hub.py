"""The library, the commands and the pages against a stand-in hub."""

import shutil
from concurrent.futures import CancelledError
from threading import Event
from types import SimpleNamespace

import pytest
import streamlit as st
from huggingface_hub import constants, file_download, hf_hub_download
from typer.testing import CliRunner

from pyllm_core.pretrained import fetch, load_model, on_disk
from pyllm_core.spec import Refusal
from pyllm_core.spec.locating import hub_id
from pyllm_ui import cli
from tests.tiny_models import save
from tests.ui.app import charts, checked, visit
from tests.ui.hub import TOKEN, Behaviour, hub
from tests.ui.test_cli import pyllm
from tests.ui.test_pretrained_page import offering
from tests.ui.test_sizing_and_compare import imported

NAME, WEIGHTS, INDEX = "owner/tiny", "model.safetensors", "model.safetensors.index.json"


@pytest.fixture
def remote(monkeypatch, tmp_path, tiny_model):
    """A hub that holds the tiny model, and this process as its client, with an empty cache and no token."""
    behaviour, folder = Behaviour(), shutil.copytree(tiny_model, tmp_path / "hub" / NAME)
    with (
        hub(tmp_path / "hub", behaviour) as (address, requests),
        offering(monkeypatch, models=f"{NAME},owner/old,distilgpt2"),
    ):
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(tmp_path / "token"))
        monkeypatch.delenv("HF_TOKEN", raising=False)
        yield SimpleNamespace(behaviour=behaviour, folder=folder, address=address, requests=requests)


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharded")
    save(folder, shard="100KB")
    return folder


def publish(remote, folder):
    shutil.rmtree(remote.folder)
    shutil.copytree(folder, remote.folder)


def command(*arguments):
    return CliRunner().invoke(cli.app, arguments, catch_exceptions=False)


def download(name=NAME):
    return checked(visit("pretrained", f"model={name}").button(key="download").click().run())


def refusals(name=NAME):
    """Return what `pyllm count`, `pyllm fetch`, the Pretrained page and the Sizing page say."""
    counted, fetched = command("count", name), command("fetch", name)
    assert (counted.exit_code, fetched.exit_code) == (1, 1)
    pages = download(name), imported("hub_id", "fetch", name)
    return [counted.output, fetched.output, *(page.error[0].value for page in pages)]


def sent(remote):
    return [path.split("/")[-1] for method, path, _ in remote.requests if method == "GET" and "resolve" in path]


def cut_short(path):
    path.write_bytes(path.read_bytes()[:-20])


@pytest.mark.parametrize(
    ("status", "headers", "cause"),
    [
        (429, {}, "is busy"),
        (500, {}, "is failing"),
        (503, {}, "is failing"),
        (404, {}, "misspelt"),
        (401, {"X-Error-Code": "RepoNotFound"}, "misspelt"),
        (401, {"X-Error-Message": "Invalid credentials in Authorization header"}, "did not accept"),
        (403, {}, "refused"),
    ],
)
def test_each_answer_of_the_hub_has_its_own_message(remote, status, headers, cause):
    remote.behaviour.failure = (status, headers)
    for message in refusals():
        assert cause in message
        assert ("misspelt" in message) == (cause == "misspelt")
        assert "licence" not in message


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", WEIGHTS])
def test_a_file_that_the_repository_lacks_is_named(remote, file):
    (remote.folder / file).unlink()
    assert f"has no {file}" in command("fetch", NAME).output
    assert (f"has no {file}" in command("count", NAME).output) == (file == "config.json")


def test_a_server_that_is_not_a_hub_is_not_called_unreachable(remote):
    remote.behaviour.dropped = {"X-Repo-Commit"}
    assert "HF_ENDPOINT" in command("fetch", NAME).output


def test_a_cache_that_cannot_be_written_is_named_as_the_cause(remote, tmp_path):
    (tmp_path / "cache").write_text("This file stands where the cache's folder should be.")
    assert "could not be stored" in command("fetch", NAME).output


@pytest.mark.parametrize("token", ["", "hf_not_accepted"])
def test_a_gated_model_asks_for_its_licence(remote, monkeypatch, token):
    remote.behaviour.gated = {NAME}
    monkeypatch.setenv("HF_TOKEN", token)
    *operators, visitors = refusals()
    assert all("licence" in message and "HF_TOKEN" in message for message in operators)
    assert "licence" in visitors
    assert "upload" in visitors


def test_the_operators_token_opens_a_gated_model_but_not_for_a_visitors_import(remote, monkeypatch):
    remote.behaviour.gated = {NAME}
    monkeypatch.setenv("HF_TOKEN", TOKEN)
    assert command("count", NAME).exit_code == 0
    assert charts(download())
    shutil.rmtree(constants.HF_HUB_CACHE)
    assert command("fetch", NAME).stdout.strip() == str(on_disk(NAME))
    remote.requests.clear()
    assert "licence" in imported("hub_id", "fetch", NAME).error[0].value
    assert {authorization for _, _, authorization in remote.requests} == {None}


@pytest.mark.parametrize("old", ["owner/old", "distilgpt2"])
def test_a_renamed_model_works_under_its_old_name_with_or_without_an_owner(remote, old):
    remote.behaviour.renamed = {old: NAME}
    assert command("count", old, "--json").stdout == command("count", str(remote.folder), "--json").stdout
    assert imported("hub_id", "fetch", old).success
    assert command("fetch", old).stdout.strip() == str(on_disk(old))
    shutil.rmtree(constants.HF_HUB_CACHE)
    assert charts(download(old))
    remote.requests.clear()
    assert charts(visit("pretrained", f"model={old}"))
    assert remote.requests == []


@pytest.mark.parametrize("text", [" gpt2 ", "hf.co/gpt2/", "https://huggingface.co/gpt2/blob/main/config.json"])
def test_an_id_needs_no_owner(text):
    assert hub_id(text) == "gpt2"


@pytest.mark.parametrize(
    "text",
    [".", "..", "~", "/gpt2", "./gpt2", "gpt2/", "C:\\gpt2", "config.json", "gpt2/config.json", WEIGHTS, "hf.co"],
)
def test_a_path_is_not_an_id(text):
    with pytest.raises(Refusal, match="owner/name"):
        hub_id(text)


def test_a_misspelt_preset_gets_suggestions_without_a_request(remote):
    assert "Presets: gpt2" in command("count", "gpt3").output
    assert remote.requests == []
    unlike_any = command("count", "zzz").output
    assert "misspelt" in unlike_any
    assert "mixtral-8x7b" in unlike_any


def test_all_files_come_from_the_commit_of_the_config(remote, tiny_model, sharded):
    folder = fetch(NAME, admit=lambda _folder: publish(remote, sharded))
    assert on_disk(NAME) == folder
    assert (folder / WEIGHTS).read_bytes() == (tiny_model / WEIGHTS).read_bytes()


@pytest.mark.parametrize("dropped", ["Content-Length", "X-Error-Code"])
def test_a_mirror_may_leave_out_a_header(remote, sharded, dropped):
    remote.behaviour.dropped = {dropped}
    assert charts(download())
    shutil.rmtree(constants.HF_HUB_CACHE)
    publish(remote, sharded)
    assert command("fetch", NAME).exit_code == 0
    assert load_model(on_disk(NAME)).config.layers == 3


def test_a_cached_stale_index_does_not_choose_the_files(remote, sharded):
    shutil.copy(sharded / INDEX, remote.folder)
    hf_hub_download(NAME, INDEX)
    assert (fetch(NAME) / WEIGHTS).is_file()


@pytest.mark.parametrize("status", [400, 401, 404])
def test_a_failed_xet_download_is_refused_in_words(remote, tmp_path, status):
    remote.behaviour.xet_status = status
    home = {"HF_HOME": str(tmp_path / "home"), "HF_HUB_CACHE": str(tmp_path / "cache")}
    done = pyllm(
        "fetch", NAME, HF_ENDPOINT=remote.address, HF_HUB_DISABLE_XET="0", HF_HUB_DISABLE_TELEMETRY="1", **home
    )
    assert any("reconstruction" in path for _, path, _ in remote.requests)
    assert "Traceback" not in done.stderr
    assert "HF_HUB_DISABLE_XET" in done.stderr


@pytest.mark.parametrize("error", [RuntimeError(), OSError(), TimeoutError(), ValueError(), CancelledError()], ids=repr)
@pytest.mark.parametrize("callback", ["admit", "progress"])
def test_an_exception_from_a_callback_reaches_the_caller_unchanged(remote, callback, error):
    def stop(*arguments):
        if arguments[0]:
            raise error

    with pytest.raises(type(error)) as raised:
        fetch(NAME, **{callback: stop})
    assert raised.value is error
    assert on_disk(NAME) is None


def test_progress_never_goes_back_though_xet_reports_to_two_bars(remote, monkeypatch):
    def in_two_bars(url, file, *, tqdm_class, **_keywords):
        data = (remote.folder / url.split("/")[-1]).read_bytes()
        tqdm_class().update(len(data) // 2)
        tqdm_class().update(len(data) // 4)
        file.write(data)

    monkeypatch.setattr(file_download, "http_get", in_two_bars)
    reports = []
    fetch(NAME, lambda *report: reports.append(report))
    size = sum((remote.folder / file).stat().st_size for file in ("tokenizer.json", WEIGHTS))
    assert reports == sorted(reports)
    assert reports[-1] == (size, size)


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", WEIGHTS])
def test_the_page_offers_to_download_a_damaged_file_again(remote, file):
    cut_short(fetch(NAME) / file)
    remote.requests.clear()
    app = visit("pretrained", f"model={NAME}")
    assert f"`{file}` is damaged" in app.warning[0].value
    assert remote.requests == []
    assert charts(checked(app.button(key="download").click().run()))
    assert sent(remote) == [file]


@pytest.mark.parametrize("file", ["config.json", "tokenizer.json", INDEX, "model-00002-*"])
@pytest.mark.parametrize("newer_commit", [False, True])
def test_fetch_mends_a_damaged_file_and_no_other(remote, sharded, file, newer_commit):
    publish(remote, sharded)
    (path,) = fetch(NAME).glob(file)
    cut_short(path)
    if newer_commit:
        (remote.folder / "README.md").write_text("News")
    remote.requests.clear()
    assert command("fetch", NAME).exit_code == 0
    assert sent(remote) == [path.name]
    assert (on_disk(NAME) / path.name).read_bytes() == (sharded / path.name).read_bytes()


def test_a_file_that_is_damaged_on_the_hub_is_not_reported_as_fetched(remote):
    cut_short(remote.folder / WEIGHTS)
    with pytest.raises(Refusal, match=f"{WEIGHTS} arrived damaged"):
        fetch(NAME)


def test_a_failure_while_mending_is_explained(remote):
    cut_short(fetch(NAME) / "config.json")
    cut_short(on_disk(NAME) / WEIGHTS)
    with pytest.raises(Refusal, match="is busy"):
        fetch(NAME, lambda *_: setattr(remote.behaviour, "failure", (429, {})))
    assert "is busy" in download().error[0].value


def test_an_operators_own_folder_is_never_mended(remote, monkeypatch):
    folder = fetch(NAME)
    cut_short(folder / WEIGHTS)
    damaged = (folder / WEIGHTS).read_bytes()
    remote.requests.clear()
    with offering(monkeypatch, models=str(folder)):
        app = visit("pretrained", f"model={folder.name}")
        command("fetch", folder.name)
    assert "damaged" in app.warning[0].value
    assert "download" not in [button.key for button in app.button]
    assert ((folder / WEIGHTS).read_bytes(), remote.requests) == (damaged, [])


@pytest.mark.parametrize("mending", [False, True])
def test_another_visitor_sees_the_running_download(remote, monkeypatch, mending):
    if mending:
        cut_short(fetch(NAME) / WEIGHTS)
    finish, shown = Event(), []
    remote.behaviour.before_sending = lambda file: file != WEIGHTS or finish.wait(60)
    remote.requests.clear()

    def leave(*_arguments):
        st.stop()

    def watch(_bar, _share, label):
        shown.append(label)
        if WEIGHTS in sent(remote):
            finish.set()

    try:
        monkeypatch.setattr(st.delta_generator.DeltaGenerator, "progress", leave)
        assert not charts(download())
        monkeypatch.setattr(st.delta_generator.DeltaGenerator, "progress", watch)
        assert charts(visit("pretrained", f"model={NAME}"))
    finally:
        finish.set()
    assert any(label.startswith("Downloading: ") for label in shown)
    assert sent(remote).count(WEIGHTS) == 1
