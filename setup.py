from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

BOOT_MODULE = "_fairseq_styletx_boot"


class BuildWithBootFile(build_py):
    """Also install the `.pth` file that loads the boot module when Python starts."""

    def run(self) -> None:
        super().run()
        # An editable wheel ignores the build folder and packs what is put in `install_lib`.
        install_lib = self.get_finalized_command("install").install_lib
        folder = Path(install_lib if self.editable_mode else self.build_lib)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "fairseq_styletx_boot.pth").write_text(f"import {BOOT_MODULE}\n")


setup(
    name="fairseq-styletx",
    version="0.1.0",
    description="Text style transfer for fairseq",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.10,<3.13",
    packages=find_packages(include=["fairseq_styletx*"]),
    py_modules=[BOOT_MODULE],
    package_data={
        "fairseq_styletx": ["py.typed", "pages/*.html", "bundled/*", "bundled/*/*", "ready/*"],
        "fairseq_styletx.server": ["playground/*"],
    },
    install_requires=[
        "fairseq>=0.12.2,<0.12.4",
        "fastapi>=0.115,<1",
        "filelock>=3.12",
        "huggingface-hub>=1.3,<3",
        "jinja2>=3.1,<4",
        "lxml>=5",
        "markdown-it-py>=3,<5",
        "ml-dtypes>=0.5",
        "numpy>=1.26,<3",
        "onnx>=1.18,<2",
        "onnxruntime>=1.22,<2",
        "openai>=1.60,<4",
        "openpyxl>=3.1,<4",
        "peft>=0.18,<1",
        "pot>=0.9.4,<1",
        "prometheus-client>=0.20,<1",
        "psutil>=5.9",
        "py3langid>=0.3,<1",
        "pyarrow>=15",
        "rapidfuzz>=3.6,<5",
        "regex>=2023.6",
        "sacrebleu>=2.4,<3",
        "safetensors>=0.4,<1",
        "scikit-learn>=1.4,<2",
        "scipy>=1.11,<2",
        "sentencepiece>=0.2,<1",
        "tabulate>=0.9,<1",
        "tokenizers>=0.22,<1",
        "torch>=2.6,<3",
        "tqdm>=4.66,<5",
        "transformers>=5,<6",
        "uvicorn>=0.30,<1",
    ],
    extras_require={
        "dev": [
            "build",
            "cloudpickle",
            "hypothesis",
            "import-linter",
            "matplotlib",
            "mypy",
            "playwright",
            "pytest",
            "pytest-xdist",
            "ruff",
        ],
        # Now part of every install. The name stays for those who ask for it.
        "pretrained": [],
    },
    entry_points={"console_scripts": ["styletx = fairseq_styletx.cli.main:main"]},
    cmdclass={"build_py": BuildWithBootFile},
)
