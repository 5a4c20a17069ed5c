"""`inspect` as one page, in which pointing at a usage shows its sentence. It has no script, only styles."""

import numpy as np
from lxml.html import HtmlElement, document_fromstring, tostring
from lxml.html.builder import E

from clusterability.clustering.arrays import Floats, Mask
from clusterability.clustering.graphs.signed_graph import SignedGraph
from clusterability.clustering.view import Undefined
from clusterability.data.errors import count, warn
from clusterability.data.files import AnyPath
from clusterability.data.writing import replacing
from clusterability.reports.figures.usage_maps import UsageMap, usage_map
from clusterability.reports.render import html
from clusterability.reports.render.layout import as_layout
from clusterability.reports.render.report import Report
from clusterability.reports.render.table import Column, one_line
from clusterability.reports.tabular.inspection import Inspection, substitutes

_STYLE = """
.map { margin: 2em 0 1em; } .map h2 { margin-top: 0; }
.map .field { position: relative; width: 60%; margin: 1em 0; container-type: inline-size; }
.map svg, .map .details { position: absolute; inset: 0; width: 100%; height: 100%; pointer-events: none; }
.map path { fill: none; stroke: #0002; vector-effect: non-scaling-stroke; }
.map .sparse { stroke: #0006; }
.map .for { stroke: #1a1a1a; stroke-width: 1.5; }
.map .against { stroke: #c30; stroke-width: 1.5; stroke-dasharray: 4 3; }
.map .usage { position: absolute; z-index: 1; translate: -50% -50%; box-sizing: border-box; cursor: pointer;
  width: var(--dot); height: var(--dot); border: 2px solid var(--colour); border-radius: 50%;
  background: var(--colour); color: white; display: grid; place-content: center; white-space: nowrap;
  font: bold calc(0.62 * var(--dot))/1 system-ui, sans-serif; }
.map .between { background: white; color: black; }
.map .usage:hover, .map .usage:focus { z-index: 2; outline: 2px solid #1a1a1a; outline-offset: 1px; }
.map .details { display: none; }
.map .usage:hover + .details, .map .field:not(:has(.usage:hover)) .usage:focus + .details { display: block; }
.map .card { position: absolute; left: 103%; top: 0; width: 63%; padding: 0.5em 0.8em; box-sizing: border-box;
  z-index: 3; background: #f4f4f2; overflow-wrap: anywhere; }
.map .field:has(.usage:hover, .usage:focus) > .card { display: none; }
.map .facts, .map figcaption { font-size: 0.85em; color: #444; }
@media (max-width: 44rem) { .map .field { width: 100%; margin-bottom: 12em; }
  .map .card { left: 0; top: 100%; width: 100%; } }
@media print { .map { break-inside: avoid; print-color-adjust: exact; } .map .card { display: none; } }
"""
_WIDTH = 1_000  # of a field, in its drawing's own units
_MARGIN = 0.04
_LOWEST = (
    0.55  # a field's height over its width, which leaves room for a card beside it
)


def write_page(found: Inspection, path: AnyPath) -> None:
    usages, *others = found.tables
    report = Report(found.lemma, sections={"": [*others, usages]})
    page = document_fromstring(html.render(report, as_layout("article")))
    page.head.append(E.style(_STYLE))
    for name in reversed(list(found.views)):
        page.body.find("h1").addnext(_figure(found, name))
    with replacing(path) as scratch:
        scratch.write_bytes(
            tostring(
                page,
                encoding="utf-8",
                doctype="<!DOCTYPE html>",
                include_meta_content_type=True,
            )
        )


def _figure(found: Inspection, name: str) -> HtmlElement:
    view, standing = found.views[name], found.standings[name]
    heading = E.h2(
        one_line(f"{name}: {count(view.n, 'usage')} in {count(view.k, 'cluster')}")
    )
    try:
        drawn = usage_map(view)
    except Undefined as reason:
        warn(f"{name}: {found.lemma} has {reason}, so the page has no picture of it.")
        return E.figure({"class": "map"}, heading, E.p(f"Not drawn: it has {reason}."))
    height = max(_LOWEST, drawn.places[:, 1].max() + 2 * _MARGIN)
    size = np.array([1 + 2 * _MARGIN, height])
    shares = (drawn.places + (size - drawn.places.max(axis=0)) / 2) / size
    shares[:, 1] = 1 - shares[:, 1]  # a page counts from the top
    box = _WIDTH * size / size[0]
    field = E.div(
        {"class": "field"},
        E.div({"class": "card"}, "Point at a usage to see it here. Click to keep it."),
        style=f"aspect-ratio:{size[0] / size[1]:.4f};--dot:{100 * drawn.dot / size[0]:.2f}cqw",
    )
    links, places = drawn.links, shares * box
    if links is not None:
        kind = "sparse" if len(links.weight) < 100 else "dense"
        field.append(_lines(links, places, box, {kind: links.weight > 0}))
    for usage, (across, down) in enumerate(shares):
        details = E.div({"class": "details"}, _card(found, name, usage))
        if links is not None:
            own = (links.first == usage) | (links.second == usage)
            kinds = {
                "for": own & (links.weight > 0),
                "against": own & (links.weight < 0),
            }
            details.append(_lines(links, places, box, kinds))
        dot = E.span(
            {"class": "usage between" if standing.between[usage] else "usage"},
            str(view.partition[usage] + 1),
            style=f"left:{across:.2%};top:{down:.2%};--colour:{drawn.colour(usage)}",
            tabindex="0",
        )
        field.extend([dot, details])
    return E.figure(
        {"class": "map"}, heading, field, E.figcaption(_caption(drawn, standing.rule))
    )


def _caption(drawn: UsageMap, rule: str) -> str:
    sentences = [
        f"Numbers are clusters. A usage is hollow, as in between, if {rule}.",
        drawn.caption,
    ]
    if drawn.links is not None and (drawn.links.weight < 0).any():
        sentences.append(
            "A link is a rating above the scale's midpoint. Pointing also shows those below it, dashed."
        )
    return " ".join(sentences)


def _lines(
    links: SignedGraph, places: Floats, box: Floats, kinds: dict[str, Mask]
) -> HtmlElement:
    drawing = E.svg(
        {"viewBox": f"0 0 {box[0]:.0f} {box[1]:.0f}", "aria-hidden": "true"}
    )
    for kind, chosen in kinds.items():
        ends = np.hstack([places[links.first[chosen]], places[links.second[chosen]]])
        if len(ends):
            drawing.append(
                E.path(
                    {"class": kind},
                    d="".join(
                        "M{:.0f} {:.0f}L{:.0f} {:.0f}".format(*end) for end in ends
                    ),
                )
            )
    return drawing


def _card(found: Inspection, name: str, usage: int) -> HtmlElement:
    view, standing = found.views[name], found.standings[name]
    context = found.context(view.instances[usage])
    cell = Column("sentence", "", target="target").cell(
        {"sentence": context.sentence, "target": context.target}
    )
    facts = [f"cluster {view.partition[usage] + 1}"]
    if not np.isnan(standing.values[usage]):
        facts.append(f"{standing.name} {round(float(standing.values[usage]), 2):zg}")
    if standing.between[usage]:
        facts.append("in between")
    if context.grouping:
        facts.append(f"grouping {context.grouping}")
    return E.div(
        {"class": "card"},
        E.p(*(E.b(part) if bold else part for part, bold in cell.parts()), dir="auto"),
        E.p(one_line(substitutes(view, usage)), dir="auto"),
        E.p(
            {"class": "facts"},
            one_line(view.instances[usage]),
            E.br(),
            one_line(", ".join(facts)),
        ),
    )
