"""The whole default study, from the command line."""

import os
from tempfile import TemporaryDirectory

from timing import command

print(f"  --help: {command('--help')[0]:.2f} s")
with TemporaryDirectory() as folder:
    print(
        "  tables, with the corpora if present: {:.1f} s, {:.0f} MB".format(*command("tables", "-o", folder))
    )
    os.environ["CLUSTERABILITY_CORPORA"] = folder
    print("  tables, from stored measurements: {:.1f} s, {:.0f} MB".format(*command("tables", "-o", folder)))
