"""The table of `plan`."""

from math import ceil

import pandas as pd

from clusterability.analysis.gold.planning import ASSURANCE, OTHER_ANNOTATORS, Goal
from clusterability.data.errors import count
from clusterability.reports.render.table import (
    INTERVAL,
    Column,
    Table,
    intervals,
    number,
    numbers,
)


def goal_of(designs: pd.DataFrame) -> Goal:
    return Goal(*designs[["wanted", "rho", "power", "measures"]].iloc[0])


def table(designs: pd.DataFrame) -> Table:
    """The result of `analysis.plan`."""
    goal = goal_of(designs)
    gold, repeated_by = designs[["gold", "repeated_by"]].iloc[0]
    columns = [
        *numbers(0, "annotators", "pairs", "ratings"),
        Column("reliability", "reliability", 2, bold="cheapest"),
        INTERVAL,
    ]
    notes = [
        "Pairs and ratings are per lemma. Reliability is the correlation over lemmas "
        f"with a repetition by {repeated_by} on other pairs."
    ]
    if repeated_by != OTHER_ANNOTATORS:
        notes.append(
            "These judgments do not show how annotators differ. Other annotators would "
            "agree less, and the study would need more lemmas."
        )
    if designs["lemmas"].notna().any():
        columns += [
            Column("assurance", "assurance", 2),
            Column("observed_rho", "ρ seen", 2),
            Column("lemmas", "lemmas", 0),
            Column("total", "all ratings", 0),
        ]
        notes.append(
            "Assurance is the chance that a design reaches a reliability of "
            f"{goal.reliability:g}. A true ρ of {number(goal.rho, 2)} with a measure "
            "would be seen as the ρ shown. So many lemmas would detect that."
        )
    notes.append(
        f"For a power of {goal.power:g} at p < 0.05, in a joint test of "
        f"{count(int(goal.measures), 'measure')} controlling for k, a perfect gold "
        f"standard would take {ceil(goal.lemmas(1)):,} lemmas to detect a ρ of "
        f"{number(goal.rho, 2)}."
    )
    cheapest = f"the fewest ratings for an assurance of {ASSURANCE:g}"
    return Table(
        "plan",
        f"Projected reliability of {gold} with {repeated_by}.",
        designs,
        columns,
        intervals(designs),
        notes,
        stub=2,
        bold=cheapest if designs["cheapest"].any() else "",
    )
