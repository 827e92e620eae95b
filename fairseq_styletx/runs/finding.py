"""Finding a model's folder by name, and its styles without loading it."""

from pathlib import Path

from fairseq_styletx.runs.adapter import AdapterSettings, is_adapter
from fairseq_styletx.runs.layout import BIN
from fairseq_styletx.runs.manifest import Manifest

PACKAGE = Path(__file__).parents[1]
# Only a string is a name, so a folder that is called the same can be given as `./small`.
SHIPPED = {"ready": PACKAGE / "ready", "small": PACKAGE / "bundled"}
DEFAULT_MODEL = "ready"


def find_model(name: str | Path | None) -> Path:
    name = DEFAULT_MODEL if name is None else name
    return SHIPPED[name] if isinstance(name, str) and name in SHIPPED else Path(name).expanduser()


def styles_of(folder: Path) -> list[str]:
    if is_adapter(folder):
        return AdapterSettings.load(folder).styles
    Manifest.load_finished(folder)
    return sorted(path.name[5:-4] for path in (folder / BIN).glob("dict.*.txt"))
