"""Which format a file's name stands for."""

from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import is_compressed
from fairseq_styletx.installation import require_packages

FORMATS = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "json",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}
# With the packages that read and write them.
BINARY_FORMATS = {"xlsx": ["openpyxl"], "parquet": ["pyarrow"]}
# Suffixes that promise something other than text, and what to use instead.
REFUSED = {
    ".xls .xlsm .xlsb .ods .numbers": ".xlsx or .csv",
    ".doc .docx .odt .pdf .rtf": ".txt",
    ".arrow .feather .pkl .db .sqlite": ".parquet or .csv",
    ".zip .bz2 .xz .zst .7z .tar .tgz": ".gz or no compression",
}


def format_of(path: Path) -> str | None:
    """None stands for text."""
    suffix = (path.with_suffix("") if is_compressed(path) else path).suffix.lower()
    for suffixes, instead in REFUSED.items():
        if suffix in suffixes.split():
            raise InputError(f"{path}: {suffix} files are not supported; use {instead}")
    if is_compressed(path) and FORMATS.get(suffix) in BINARY_FORMATS:
        raise InputError(f"{path}: {suffix} files are compressed already; use one without .gz")
    if packages := BINARY_FORMATS.get(FORMATS.get(suffix, "")):
        require_packages(str(path), *packages)
    return FORMATS.get(suffix)
