"""What `predict` and `rank` print."""

import pandas as pd

from clusterability.reports.render.report import Report
from clusterability.reports.render.table import (
    INTERVAL,
    Column,
    K,
    Table,
    intervals,
    note_column,
    number,
    numbers,
    text,
)

_CHANCES = {"p_one_sense": "one", "p_distinct": "distinct", "p_graded": "graded"}
_KINDS = (
    "A typical sentence is most like all the others, a distant one least like the most typical, and one in "
    "between most like both."
)
_REACH, _BRIEF_REACH = 200, 40  # characters shown on either side of the target


def predictions(frame: pd.DataFrame) -> Table:
    first, remarks = frame.iloc[0], frame["note"].str.split("; ")
    shared = [
        part
        for part in remarks.iloc[0]
        if part and len(frame) > 1 and all(part in row for row in remarks)
    ]
    shown = intervals(frame, "pred_low", "pred_high")
    shown["note"] = [
        "; ".join(part for part in row if part not in shared) for row in remarks
    ]
    counts = numbers(0, *(name for name in ("frequency", "n") if name in frame))
    predicted = [Column("predicted", first["gold"], 2), INTERVAL]
    skill = f"The model's leave-one-out R² is {number(first['loo_r_squared'], 2)}."
    if "verdict" in frame:
        chances = [Column(key, header, 2, "chance") for key, header in _CHANCES.items()]
        columns = [
            *text("lemma"),
            Column("own_rank", "rank", 0),
            *counts,
            *text("verdict"),
            *chances,
            *predicted,
        ]
        caption = "Verdicts, with the words likeliest to have distinct senses first."
        notes = [
            f"{first['gold']} is predicted for the {first['task']}, and its interval includes the sampling "
            f"of usages. {skill}"
        ]
    else:
        columns = [
            *text("lemma"),
            *counts,
            K,
            Column("value", first["metric"], 3),
            *predicted,
        ]
        columns.append(Column("rank", f"rank of {first['out_of']}", 0))
        columns += text("advice")
        caption = f"Predicted {first['gold']}, the most partitionable first."
        notes = [
            "The rank places a prediction among the lemmas that the model was fitted on, with 1 the most "
            f"partitionable. {skill}"
        ]
    notes += [f"For every lemma: {part}." for part in shared]
    return Table(
        "predictions",
        caption,
        frame,
        [*columns, *note_column(shown)],
        shown,
        notes,
    )


def with_sentences(
    frame: pd.DataFrame, examples: pd.DataFrame, *, brief: bool
) -> Report:
    """A ranking, and then a section of sentences for each word or, if `brief`, one table of them."""
    columns = [*text("kind"), Column("sentence", "sentence", target="target")]
    ordered = frame[["lemma"]].merge(examples)
    sections = {"": [predictions(frame)]}
    if brief:
        best = _excerpts(ordered.drop_duplicates(["lemma", "kind"]), _BRIEF_REACH)
        sections[""].append(
            Table(
                "sentences",
                "Sentences.",
                best,
                [*text("lemma"), *columns],
                notes=[_KINDS],
            )
        )
        return Report(sections=sections)
    words = frame.set_index("lemma")
    for lemma, rows in _excerpts(ordered, _REACH).groupby("lemma", sort=False):
        word = words.loc[[lemma]].iloc[0]
        verdict = word["verdict"].capitalize()
        caption = f"{verdict}, from {word['n']:,} of {word['frequency']:,} occurrences."
        sections[str(lemma)] = [
            Table(f"sentences-{len(sections)}", caption, rows, columns)
        ]
    return Report("How the words split into senses", {"": _KINDS}, sections)


def _excerpts(usages: pd.DataFrame, reach: int) -> pd.DataFrame:
    sentences, targets = [], []
    for context, start, end in usages[["context", "start", "end"]].to_numpy():
        before, after = context[:start], context[end:]
        before = before if len(before) <= reach else f"…{before[-reach:]}"
        after = after if len(after) <= reach else f"{after[:reach]}…"
        sentences.append(before + context[start:end] + after)
        targets.append((len(before), len(before) + end - start))
    return usages.assign(
        sentence=sentences, target=pd.Series(targets, usages.index, dtype=object)
    )
