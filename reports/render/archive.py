"""The zip archives that Word and Excel files are."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo


def undated(archive: BytesIO) -> bytes:
    """Without the time of day, so that equal documents give equal bytes."""
    copy = BytesIO()
    with ZipFile(archive) as source, ZipFile(copy, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return copy.getvalue()
