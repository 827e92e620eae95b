"""Say what the report ran on, and write the corpus of the other steps."""

import platform
import shutil
import sys
from importlib import import_module, metadata
from pathlib import Path

import torch

from fairseq_styletx.formats.corpus.demo import write_demo_corpus
from fairseq_styletx.formats.lines import read_lines, write_lines
from gpu.corpus import styles_of
from gpu.inside.sizes import IS_TOY, SENTENCES
from gpu.steps import cores

LIBRARIES = ("torch", "fairseq", "transformers", "peft", "numpy", "scipy", "scikit-learn")


def describe() -> None:
    if IS_TOY:
        print("NO GPU: this is a rehearsal at toy sizes, and its figures mean nothing.")
    else:
        gpu = torch.cuda.get_device_properties(0)
        print(f"{gpu.name}, {gpu.total_memory / 2**30:.0f} GiB, CUDA {torch.version.cuda}")
        print(f"cuDNN {torch.backends.cudnn.version()}; nvidia-smi: {shutil.which('nvidia-smi')}")
    print(f"{platform.platform()}, {cores()} cores, Python {platform.python_version()}")
    print(", ".join(f"{name} {metadata.version(name)}" for name in LIBRARIES))


def write_corpus(scratch: Path, data: Path | None) -> None:
    if not data:
        write_demo_corpus(data := scratch / "demo")
    for style in styles_of(data):
        for split, most in SENTENCES.items():
            lines = read_lines(data / f"{split}.{style}")
            lines = lines[:: max(1, len(lines) // most)][:most]
            write_lines(scratch / "corpus" / f"{split}.{style}", lines)
            print(f"{len(lines):,} sentences of {data.name}/{split}.{style}")


if __name__ == "__main__":
    describe()
    write_corpus(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None)
    # Once, so that the steps that start together find it compiled.
    import_module("fairseq_styletx.tasks")
