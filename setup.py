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


def requirements(name: str) -> list[str]:
    lines = (Path(__file__).parent / name).read_text().splitlines()
    return [line for line in lines if not line.startswith("#")]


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
        "fairseq_styletx": ["py.typed"],
        "fairseq_styletx.pipeline.pages": ["*.html"],
        "fairseq_styletx.storage": ["shipped/*/*", "shipped/*/*/*"],
        "fairseq_styletx.server": ["playground/*"],
    },
    install_requires=requirements("lite/requirements.txt") + requirements("requirements.txt"),
    extras_require={
        "dev": [
            "build",
            "cloudpickle",
            "gguf",
            "xllamacpp",
            "hypothesis",
            "import-linter",
            "matplotlib",
            "mypy",
            "playwright",
            "pytest",
            "pytest-xdist",
            "ray[data]",
            "ruff",
        ],
    },
    entry_points={"console_scripts": ["styletx = fairseq_styletx.cli.main:main"]},
    cmdclass={"build_py": BuildWithBootFile},
)
