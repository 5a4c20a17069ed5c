"""A copy of the paper's study, to edit."""

import os
from pathlib import Path

from .errors import ClusterabilityError, listing
from .files import PACKAGE, AnyPath, read_text
from .runs import as_path, real_path
from .study import SHIPPED
from .writing import write_file


def init_study(folder: AnyPath) -> Path:
    """Copy the paper's study, to edit it.

    Parameters
    ----------
    folder : path
        A folder that has no `study.toml`, `gold` or `stored` yet.

    Returns
    -------
    pathlib.Path
        The new study file.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     init_study(folder).name
    'study.toml'
    """
    target = as_path(folder)
    names = ["study.toml", "gold", "stored"]
    taken = [name for name in names if os.path.lexists(real_path(folder) / name)]
    if taken:
        raise ClusterabilityError(
            f"{target}: already has {listing(taken)}. Name a new folder."
        )
    for shipped in [*PACKAGE.glob("gold/[!.]*"), *PACKAGE.glob("stored/[!.]*")]:
        write_file(target / shipped.relative_to(PACKAGE), shipped.read_bytes())
    # The paper's table numbers would mislead in a paper of one's own.
    text = read_text(SHIPPED["paper"]).replace("\nnumbering =", "\n# numbering =")
    write_file(target / "study.toml", text)
    return target / "study.toml"
