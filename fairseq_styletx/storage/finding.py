"""Finding a model's folder by name, and its styles without loading it."""

from pathlib import Path

from fairseq_styletx.errors import DamagedModelError, InputError
from fairseq_styletx.storage.adapter import AdapterSettings, is_adapter
from fairseq_styletx.storage.layout import BIN, MODEL
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.storage.stock import run_of, stock_checkpoint

# Only a string is a name, so a folder that is called the same can be given as `./small`.
SHIPPED = {name: Path(__file__).with_name("shipped") / name for name in ("ready", "fast", "small")}
DEFAULT_MODEL = "ready"


def find_model(name: str | Path | None) -> Path:
    name = DEFAULT_MODEL if name is None else name
    return SHIPPED[name] if isinstance(name, str) and name in SHIPPED else Path(name).expanduser()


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
    """The model that training goes on from. The ready one has no adapter, and `fast` has."""
    return find_model("fast" if name == DEFAULT_MODEL else name)


def find_adapter(name: str | Path) -> Path:
    if adapter := adapter_in(find_start(name)):
        if not AdapterSettings.load(adapter).rank:
            raise InputError(f"{name} has no adapter to go on from; start from fast")
        return adapter
    raise InputError(
        f"{name} is a small model, which cannot learn more; start from fast, or from a run of "
        "pairs or of --recipe pretrained"
    )


def styles_of(folder: Path) -> list[str]:
    if adapter := adapter_in(folder):
        return AdapterSettings.load(adapter).styles
    run = run_of(folder) if stock_checkpoint(folder) else folder
    return sorted(path.name[5:-4] for path in (run / BIN).glob("dict.*.txt"))
