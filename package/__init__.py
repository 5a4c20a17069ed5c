"""How cleanly do a word's usages split into senses?

data
    Reads substitutes, judgments, vectors, usages and gold standards.
clustering
    Turns usages into the measurements table, and splits them into senses.
analysis
    Tests that table against gold standards, by correlation and regression.
reports
    Runs a whole `Study`, and prints any result as a table for a paper.

Examples
--------
>>> import clusterability
>>> study = clusterability.reports.Study("paper", formulas=["Umid ~ SEP_LEXSUB"])
>>> study.fits.tidy()["term"].tolist()
['(Intercept)', 'SEP_LEXSUB']
"""

import lazy_loader

__version__ = "0.2.0"

# The names are in __init__.pyi. Each package is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
