"""One lemma up close: its usages, their clusters in each set, and its measures."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from clusterability.clustering.measurement import (
    Source,
    check_settings,
    lemma_views,
    measure_lemma,
    report_unshared,
)
from clusterability.clustering.sets import UsageSet, check_sets, read_set
from clusterability.clustering.view import ReadOptions, Standing, View
from clusterability.data.errors import ClusterabilityError, listing, suggest, warn
from clusterability.data.lemmas import match_lemmas
from clusterability.data.readers.measurements import measurements_frame
from clusterability.data.usages.contexts import Context, contexts_of_set, read_contexts
from clusterability.reports.render.table import (
    Cell,
    Column,
    Table,
    numbers,
    spread,
    text,
)

from .measurements import measurements

PICTURES = (".png", ".pdf", ".svg")
_MOST_CLIQUES = 200
_LONGEST_LIST = 100  # characters of a cluster's ids, in print
_READABLE = 80  # characters of an example
_MOST_GROUPS = 6  # side by side
_REACH = 200  # characters shown on either side of the target


@dataclass(frozen=True)
class Inspection:
    lemma: str
    views: Mapping[str, View]
    contexts: Mapping[str, Context]  # by instance, for the usages that have one

    @cached_property
    def standings(self) -> dict[str, Standing]:
        return {name: view.standing for name, view in self.views.items()}

    def context(self, instance: str) -> Context:
        """Of a long passage, the stretch around the target."""
        sentence, target, grouping = self.contexts.get(instance, Context())
        start, end = target or (0, _REACH)
        before, after = sentence[:start], sentence[end:]
        if len(before) > _REACH:
            before = "… " + before[-_REACH:].split(" ", 1)[-1]
        if len(after) > _REACH:
            after = after[:_REACH].rsplit(" ", 1)[0] + " …"
        moved = (len(before), len(before) + end - start) if target else None
        return Context(before + sentence[start:end] + after, moved, grouping)

    @property
    def tables(self) -> list[Table]:
        """With substitutes, the first two are the paper's Tables 2 and 4."""
        values = measurements_frame(
            measure_lemma(self.lemma, self.views, None, every_k=False)
        )
        return [self.usages, self.clusters, *self.groups, measurements(values)]

    @property
    def usages(self) -> Table:
        """In the order of the first set's clusters."""
        rows: list[tuple[str, str, int | None, bool, str]] = []
        for name, view in self.views.items():
            between = self.standings[name].between
            rows += [
                (
                    view.instances[usage],
                    name,
                    view.partition[usage] + 1,
                    between[usage],
                    substitutes(view, usage),
                )
                for usage in np.argsort(view.partition, kind="stable")
            ]
            rows += [
                (instance, name, None, False, "") for instance in sorted(view.aside)
            ]
        frame = pd.DataFrame(
            rows,
            columns=["instance", "substitute_set", "cluster", "between", "substitutes"],
        )
        cells = [
            Cell(str(cluster or "aside"), "?" if between else "")
            for _, _, cluster, between, _ in rows
        ]
        per_set = [Column("cluster", "cluster", right=True), *text("substitutes")]
        shown, columns = spread(
            frame.assign(cluster=pd.Series(cells)),
            ["instance"],
            "substitute_set",
            per_set,
        )
        shown = shown.join(
            pd.DataFrame(map(self.context, shown["instance"]), shown.index)
        )
        columns += [*text("grouping"), Column("sentence", "sentence", target="target")]
        caption = f"The usages of {self.lemma}."
        return Table(
            "usages",
            caption,
            frame,
            text("instance") + _filled(columns, shown),
            shown,
            self._rules,
        )

    @property
    def _rules(self) -> list[str]:
        sets = defaultdict(list)
        for name, view in self.views.items():
            sets[f"a usage is in between (?) if {self.standings[name].rule}"].append(
                name
            )
            for reason in sorted(set(view.aside.values())):
                sets[f"some are set aside ({reason})"].append(name)
        return [f"In {listing(names)}, {rule}." for rule, names in sets.items()]

    @cached_property
    def clusters(self) -> Table:
        frame = _partitions(self.lemma, self.views)
        members = frame["usages"]
        shown = frame.join(
            pd.DataFrame(map(self._example, frame["substitute_set"], members))
        ).assign(
            n=members.map(len),
            usages=[
                listing(ids, len(ids) if sum(map(len, ids)) <= _LONGEST_LIST else 1)
                for ids in members
            ],
        )
        columns = [
            *text("substitute_set", "partition"),
            *numbers(0, "cluster"),
            *text("usages", "substitutes"),
        ]
        columns += [*numbers(0, "n"), Column("sentence", "example", target="target")]
        caption = f"The clusters of {self.lemma}."
        return Table(
            "partitions",
            caption,
            _joined(frame),
            _filled(columns, shown),
            shown,
            stub=3,
        )

    def _example(self, name: str, members: list[str]) -> Context:
        """A sentence of a readable length, and of a usage that is not in between if there is one."""
        between = set(
            compress(self.views[name].instances, self.standings[name].between)
        )

        def faults(instance: str) -> tuple[bool, bool, int]:
            sentence = self.contexts.get(instance, Context()).sentence
            return not sentence, instance in between, abs(len(sentence) - _READABLE)

        return self.context(min(members, key=faults))

    @property
    def groups(self) -> list[Table]:
        """A table of each cluster's share in each group, if the usages have groups."""
        rows = [
            (name, cluster + 1, self.contexts.get(instance, Context()).grouping)
            for name, view in self.views.items()
            for instance, cluster in zip(
                view.instances, view.partition.tolist(), strict=True
            )
        ]
        usages = pd.DataFrame(rows, columns=["substitute_set", "cluster", "grouping"])
        grouped = usages[usages["grouping"] != ""]
        if grouped.empty:
            return []
        keys = ["substitute_set", "cluster"]
        counts = pd.concat(
            pd.crosstab([part[key] for key in keys], part["grouping"]).melt(
                value_name="n", ignore_index=False
            )
            for _, part in grouped.groupby("substitute_set", sort=False)
        )
        frame = counts.reset_index()
        frame["share"] = frame["n"] / frame.groupby(["substitute_set", "grouping"])[
            "n"
        ].transform("sum")
        stub, values = (
            [*text(keys[0]), *numbers(0, keys[1])],
            [*numbers(0, "n"), *numbers(2, "share")],
        )
        if frame["grouping"].nunique() <= _MOST_GROUPS:
            shown, columns = spread(
                frame.assign(grouping="grouping " + frame["grouping"]),
                keys,
                "grouping",
                values,
            )
        else:
            shown, columns = frame[frame["n"] > 0], [*text("grouping"), *values]
        notes = ["A share is of the group's usages that are in some cluster."]
        if len(grouped) < len(usages):
            notes.append("Usages without a grouping are left out.")
        caption = f"The clusters of {self.lemma} in each grouping."
        return [Table("groups", caption, frame, stub + columns, shown, notes, stub=2)]


def inspect(
    lemma: str,
    paths: Mapping[str, Path],
    options: ReadOptions,
    threshold: int,
    usages: Path | None = None,
    target: str | None = None,
) -> Inspection:
    """The lemma in these sets. Its sentences come from `usages`, else from the sets' own files."""
    sets = _only(
        check_sets(
            {name: read_set(path, **vars(options)) for name, path in paths.items()}
        ),
        lemma,
    )
    lemma, views = _views(sets, threshold)
    report_unshared(sets)
    contexts: dict[str, Context] = {}
    for name in reversed(views):
        contexts |= contexts_of_set(
            paths[name], lemma, encoding=options.encoding, columns=options.columns
        )
    if usages:
        stated = read_contexts(
            usages,
            lemma,
            target=target,
            encoding=options.encoding,
            columns=options.columns,
        )
        instances = sorted(
            {instance for view in views.values() for instance in view.instances}
        )
        if stated.keys().isdisjoint(instances):
            found = (
                f"Its ids are {listing(stated, 3)}"
                if stated
                else "It has no such lemma"
            )
            raise ClusterabilityError(
                f"{usages}: has none of the usages of {lemma}, which are {listing(instances, 3)}. {found}."
            )
        lacking = [instance for instance in instances if instance not in stated]
        if lacking:
            warn(f"{usages}: has no sentence for {listing(lacking, 3)}.")
        for instance, context in stated.items():
            grouping = context.grouping or contexts.get(instance, Context()).grouping
            contexts[instance] = context._replace(grouping=grouping)
    return Inspection(lemma, views, contexts)


def substitutes(view: View, usage: int) -> str:
    return "; ".join(
        f"{word} {times:g}" for word, times in view.substitutes([usage]).items()
    )


def _filled(columns: Sequence[Column], shown: pd.DataFrame) -> list[Column]:
    return [column for column in columns if shown[column.key].fillna("").any()]


def partitions(
    sets: Mapping[str, Source], lemmas: Sequence[str], threshold: int
) -> pd.DataFrame:
    """One row per cluster of each view's own partition, and per clique, with its usages and substitutes."""
    checked = check_sets(sets)
    found = (_partitions(*_views(_only(checked, lemma), threshold)) for lemma in lemmas)
    return _joined(pd.concat(found, ignore_index=True))


def _only(sets: Mapping[str, UsageSet], lemma: str) -> dict[str, UsageSet]:
    """The sets that have the lemma, cut down to it."""
    known = sorted({name for each in sets.values() for name in each.lemmas})
    found = match_lemmas([lemma], known)[lemma]
    if len(found) != 1:
        hint = f"It could be {' or '.join(found)}." if found else suggest(lemma, known)
        raise ClusterabilityError(
            f"'{lemma}' is not one lemma of {listing(sets)}. {hint}"
        )
    for name, each in sets.items():
        if found[0] not in each.parts:
            warn(f"{name} has no lemma {found[0]}.")
    return {
        name: each.only(found) for name, each in sets.items() if found[0] in each.parts
    }


def _views(sets: Mapping[str, UsageSet], threshold: int) -> tuple[str, dict[str, View]]:
    check_settings(threshold, 0)
    return next(lemma_views(sets, threshold, 0))


def _partitions(lemma: str, views: Mapping[str, View]) -> pd.DataFrame:
    rows = []
    for name, view in views.items():
        groups = {
            view.partition_name: [
                np.flatnonzero(view.partition == c).tolist() for c in range(view.k)
            ]
        }
        if "graph" in view.abilities:
            cliques = view.graph.cliques
            if cliques and len(cliques) <= _MOST_CLIQUES:
                groups["CLIQUES"] = sorted(
                    view.graph.usages(clique).tolist() for clique in cliques
                )
            else:
                warn(
                    f"{name}: {lemma} has more than {_MOST_CLIQUES} cliques, so they are not listed."
                )
        for kind, clusters in groups.items():
            for number, members in enumerate(clusters, 1):
                ids = [view.instances[member] for member in members]
                rows.append(
                    (
                        lemma,
                        name,
                        kind,
                        number,
                        ids,
                        ", ".join(view.substitutes(members)),
                    )
                )
    return pd.DataFrame(
        rows,
        columns=[
            "lemma",
            "substitute_set",
            "partition",
            "cluster",
            "usages",
            "substitutes",
        ],
    )


def _joined(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(usages=frame["usages"].map(", ".join))
