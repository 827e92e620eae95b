"""Takes the package from the folder above. A symbolic link would not survive a Windows clone."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

PACKAGE = "fairseq_styletx"


class Requirements(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        lines = Path(self.root, "requirements.txt").read_text().splitlines()
        metadata["dependencies"] = [line for line in lines if not line.startswith("#")]


class FromTheClone(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        # A source distribution has its own copy.
        if not Path(self.root, PACKAGE).exists():
            clone = Path(self.root).parent
            build_data["force_include"][str(clone / PACKAGE)] = PACKAGE
            build_data["force_include"][str(clone / "LICENSE")] = f"{PACKAGE}/LICENSE"
