"""What a pack holds, and where."""

import platform
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "gpu_pack"
# The folder, and the source beside it.
ARCHIVE = ROOT / "dist/gpu_pack.tar.gz"
MOST_BYTES = 60_000_000

FORMAT_VERSION = 1
# A file in each archive of libraries: the format's version, and what the compiled code is for.
FACTS = "pack.json"
PLATFORM = f"Python {sys.version_info[0]}.{sys.version_info[1]} on {platform.machine()}"

LIBRARIES, NUMERICS, DATA = "libraries.tar.xz", "numerics.tar.xz", "data.tar.xz"
# Not by their declared needs, which would add a hundred megabytes that no step imports.
PACKAGES = {
    LIBRARIES: """
        accelerate antlr4-python3-runtime anyio babel bitarray click colorama fairseq filelock h11
        httpcore2 httpx2 huggingface-hub hydra-core hypothesis idna iniconfig lxml markdown-it-py
        mdurl omegaconf packaging peft pluggy portalocker pot protobuf psutil py3langid pygments
        pytest pyyaml rapidfuzz regex sacrebleu safetensors sentencepiece sortedcontainers tabulate
        text2num tokenizers tqdm transformers truststore typing-extensions
    """,
    # Apart, because they are most of the size, and most machines with torch have them.
    NUMERICS: "cloudpickle joblib narwhals numpy scikit-learn scipy threadpoolctl",
}
