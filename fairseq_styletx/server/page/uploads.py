"""A file that the page has sent, and errors in the page's own words."""

import base64
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import DEFAULT_ENCODING, encoding_named
from fairseq_styletx.server.schemas import Name, Refusal, Strict

# What the page has in place of each flag.
CONTROLS = {
    r"give --lines to .*": "paste its prose into the box instead",
    r"give --out another format": "save it as CSV first",
    r"--separator none": "“None” as the Separator",
    r"--quotes csv": "“Enclose cells” for Quotes",
    r"--quotes text": "“Are text” for Quotes",
    r"add --no-header": "clear “First row is a header”",
    r"leave out --no-header": "tick “First row is a header”",
    r"leave out --(\w+)": r"leave the \1 unset",
    r"--text-column": "“Column”",
    r"--encoding": "“Encoding”",
    r"--sheet": "“Sheet”",
}


class Upload(Strict):
    """`content` is in base64."""

    name: Name
    content: str
    encoding: Name = DEFAULT_ENCODING


@contextmanager
def saved(upload: Upload) -> Iterator[tuple[Path, str]]:
    """Its path and its encoding."""
    try:
        content = base64.b64decode(upload.content, validate=True)
    except ValueError:
        raise Refusal(422, "this is not base64", "content") from None
    suffixes = re.search(r"(\.[a-z\d]{1,12}(\.gz)?)?$", upload.name.lower())
    with TemporaryDirectory() as folder:
        path = Path(folder, "upload" + (suffixes[0] if suffixes else ""))
        try:
            if path.suffix == ".gz":
                raise InputError(f"{path} is compressed; unpack it first")
            path.write_bytes(content)
            yield path, encoding_named(upload.encoding)
        except InputError as error:
            message = str(error)
            for flag, control in CONTROLS.items():
                message = re.sub(flag, control, message)
            raise Refusal(422, message.replace(str(path), upload.name)) from None
