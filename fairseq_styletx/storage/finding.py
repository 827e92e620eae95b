"""Finding a model's folder by name, and its styles without loading it."""

import re
from pathlib import Path

from fairseq_styletx.errors import DamagedModelError, InputError
from fairseq_styletx.storage import adapter, hub, manifest
from fairseq_styletx.storage.adapter import AdapterSettings, is_adapter
from fairseq_styletx.storage.layout import BIN, MODEL
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.storage.stock import run_of, stock_checkpoint

# Only a string is a name, so a folder that is called the same can be given as `./small`.
SHIPPED = {name: Path(__file__).with_name("shipped") / name for name in ("ready", "fast", "small")}
DEFAULT_MODEL = "ready"

_HUB_NAME = re.compile(r"(?a)(?P<name>(?P<owner>\w[\w.-]*)/\w[\w.-]*)(?:@(?P<revision>\S+))?")


def _on_the_hub(name: str | Path) -> re.Match[str] | None:
    """A slip in the name of a folder here must not go out as a question to the hub."""
    found = _HUB_NAME.fullmatch(name) if isinstance(name, str) else None
    return found if found and not Path(found["owner"]).exists() else None


def find_model(name: str | Path | None) -> Path:
    """A model on the hub is downloaded, once."""
    name = DEFAULT_MODEL if name is None else name
    if found := _on_the_hub(name):
        marks = adapter.FILE_NAME, manifest.FILE_NAME
        return hub.exported_model(found["name"], found["revision"] or "", marks)
    return SHIPPED[name] if isinstance(name, str) and name in SHIPPED else Path(name).expanduser()


def lasting_name(name: str | Path | None) -> str:
    """It finds the same model from any working folder, and if it can, on any machine."""
    folder = find_model(name)
    if found := _on_the_hub(name or ""):
        return f"{found['name']}@{folder.name}"
    return next((own for own, path in SHIPPED.items() if path == folder), str(folder.resolve()))


def adapter_in(folder: Path) -> Path | None:
    """The adapter's own folder, of an export or of a run. A small model has none."""
    if is_adapter(folder):
        return folder
    if stock_checkpoint(folder) or MODEL not in Manifest.load_finished(folder).stages:
        return None
    if not is_adapter(folder / MODEL):
        raise DamagedModelError(f"{folder / MODEL} is missing or damaged; restore it")
    return folder / MODEL


def find_start(name: str | Path) -> Path:
    """The model that training goes on from. The ready one is prompted, so `fast` stands in."""
    return find_model("fast" if name == DEFAULT_MODEL else name)


def find_adapter(name: str | Path) -> Path:
    if folder := adapter_in(find_start(name)):
        if AdapterSettings.load(folder).is_prompted:
            raise InputError(f"{name} is prompted, and cannot learn more; start from fast")
        return folder
    raise InputError(
        f"{name} is a small model, which cannot learn more; start from fast, or from a run of "
        "pairs or of --recipe pretrained"
    )


def styles_of(folder: Path) -> list[str]:
    if own := adapter_in(folder):
        return AdapterSettings.load(own).styles
    run = run_of(folder) if stock_checkpoint(folder) else folder
    return sorted(path.name[5:-4] for path in (run / BIN).glob("dict.*.txt"))
