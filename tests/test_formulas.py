"""What a formula may not hold, and that any text gives a result or our error."""

import random
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from clusterability import analysis, data
from clusterability.analysis.formulas.design import NoDesign, build_design
from clusterability.analysis.formulas.formula import parse
from clusterability.analysis.formulas.functions import FUNCTIONS, parameter_names
from clusterability.analysis.formulas.values import as_column
from clusterability.analysis.frame import model_frame
from clusterability.data import ClusterabilityError

R = Path(__file__).parent / "r"
VALID = (R / "formulas.txt").read_text().splitlines()
VARIABLES = ["clust", "poly", "pos", "group", "frequency", "n", "gold", "`age (years)`"]
NUMBERS = ["0", "1", "2", "3", "-1", "0.6", "1e308", "1e-320", "1e999", "Inf"]
CONSTANTS = [*NUMBERS, "TRUE", "F", "NA", '"n"', '""']
OPERATORS = [*"+++-**::/^|&>~", "%in%", "%%", "%/%", "||", "==", "!=", "%", "//"]
SETTINGS = ["c(0.5, 0.7)", "2:4", "[2, 3]", "Sum", "Treatment(1)", "Poly(poly)"]


@pytest.fixture(scope="module")
def covariates():
    return data.read_covariates(R / "covariates.csv")


@pytest.fixture(scope="module")
def regress(sep, usim, covariates):
    frame = model_frame(sep, usim[["lemma", "Umid"]], covariates=covariates)

    def regress(formula, **options):
        return analysis.regress(frame, formulas=[formula], **options)

    return regress


def expression(rng, depth):
    kind = rng.random()
    if depth == 0 or kind < 0.25:
        return rng.choice(VARIABLES if rng.random() < 0.75 else CONSTANTS)
    if kind < 0.55:
        left = expression(rng, depth - 1)
        text = f"{left} {rng.choice(OPERATORS)} {expression(rng, depth - 1)}"
        return rng.choice(["{}", "({})", "I({})", "-{}", "I(!{})"]).format(text)
    name = rng.choice(list(FUNCTIONS))
    arguments = [expression(rng, depth - 1)]
    for parameter in (parameter_names(name) or ["", ""])[1:]:
        if rng.random() < 0.5:
            value = rng.choice([*CONSTANTS, *SETTINGS, expression(rng, depth - 1)])
            arguments.append(f"{parameter} = {value}" if parameter else value)
    return f"{name}({', '.join(arguments)})"


def generated(rng):
    return f"gold ~ {expression(rng, 3)}"


def mistyped(rng):
    text, other = rng.choice(VALID), rng.choice(VALID)
    place, start = rng.randrange(len(text)), rng.randrange(len(other))
    return (
        text[:place]
        + other[start : start + rng.randrange(6)]
        + text[place + rng.randrange(4) :]
    )


def noise(rng):
    text = rng.randbytes(rng.randrange(12)).decode(
        rng.choice(["latin-1", "utf-8"]), "surrogateescape"
    )
    return rng.choice(
        ["{}", "gold ~ {}", "gold ~ I(pos == '{}')", "{} ~ clust", "gold ~ `{}`"]
    ).format(text)


def survives(regress, new, rng, text):
    """Whether the text gave a fit, and not a row of gaps or our error."""
    weights = expression(rng, 1) if rng.random() < 0.1 else None
    family = rng.choice(["gaussian"] * 8 + ["beta", "quasibinomial"])
    try:
        found = regress(text, family=family, weights=weights)
        row = found.glance().iloc[0]
        found.slopes()
        found.predict(new)
    except ClusterabilityError:
        return False
    assert pd.notna(row.r_squared) or row.note
    return pd.notna(row.r_squared)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("make", [generated, mistyped, noise])
@pytest.mark.parametrize("count", [15, pytest.param(100, marks=pytest.mark.slow)])
def test_any_text_gives_a_result_or_our_error(regress, covariates, make, count):
    new = covariates.head(3).assign(clust=0.6, poly=12, gold=0.5, n=10, pos="v")
    rng, outcomes = random.Random(count), []
    for _ in range(count):
        text = make(rng)
        try:
            outcomes.append(survives(regress, new, rng, text))
        except Exception as error:
            error.add_note(repr(text))
            raise
    assert not all(outcomes) and (any(outcomes) or make is noise)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("make", [generated, mistyped, noise])
@pytest.mark.parametrize("count", [150, pytest.param(1_500, marks=pytest.mark.slow)])
def test_any_design_can_be_rebuilt_from_its_variables(
    sep, usim, covariates, make, count
):
    """Without the fits, many more formulas can be tried in the same time."""
    measured = sep.rename(columns={"value": "clust", "k": "poly"})
    frame = usim.merge(covariates).merge(measured[["lemma", "clust", "poly", "n"]])
    frame = frame.assign(gold=frame.Umid, pos=frame.lemma.str[-1])
    columns = {name: as_column(column) for name, column in frame.items()}
    columns["lemma"] = frame.lemma.to_numpy()
    rng = random.Random(count)
    for _ in range(count):
        text = make(rng)
        try:
            formula = parse(text, list(frame))
            if not formula.response.variables:
                continue
            design = build_design(formula, columns, min_lemmas=5)
        except (ClusterabilityError, NoDesign):
            continue
        rebuilt = design.for_new(frame).x[design.rows]
        np.testing.assert_allclose(rebuilt, design.x, atol=1e-12, err_msg=text)


@pytest.mark.parametrize(
    ("formula", "mend"),
    [
        ("gold ~ s(clust)", "ns(clust, 3)"),
        ("gold ~ interaction(pos, group)", "a:b"),
        ("car::logit(gold) ~ clust", "qlogis(x)"),
        ("gold ~ scale(clust)[, 1]", "needs no [, 1]"),
        ("gold ~ max(clust, 0.5)", "pmax()"),
        ("gold ~ C(pos, base = 2)", "relevel("),
        ("gold ~ C(pos, contr.sum(4))", "without the number"),
        ("gold ~ poly(clust, poly, degree = 2)", "poly(a, 2) * poly(b, 2)"),
        ("gold ~ ave(clust, pos)", "column of the covariates"),
        ("gold ~ poly > 3", "I(poly > 3)"),
        ("gold ~ I(2 < poly < 5)", "with &"),
        ("gold ~ I(poly > 2 && poly < 5)", "Write &"),
        ('gold ~ pos %in% c("n", "v")', 'I(pos %in% c("n", "v"))'),
        ("gold ~ I(pos == “n”)", "straight quotes"),
        ("gold ~ clust + (1 | lemma)", "add a column"),
        ("gold ~ clust + (1 | dataset)", "several data sets"),
        ("gold ~ clust, data = d", "given apart"),
        ("lm(gold ~ clust)", "formula alone"),
        ("I(gold - clust) ~ poly", "offset()"),
        ("gold ~ Treatment(pos)", 'C(pos, Treatment("n"))'),
        ("gold ~ C(pos, Helmert(2))", "takes no setting"),
        ('gold ~ C(pos, Treatment(ref="n"))', "C() takes"),
        ("gold ~ C(pos, Simple)", "Treatment, Sum, Poly, Helmert, Diff"),
        ("gold ~ np.logg(clust)", "Did you mean 'np.log'"),
        ("gold ~ bs(clust, df=None)", "Leave this argument out"),
        ("gold ~ I(~(poly > 3))", "Write ! for"),
        ("gold ~ addNA(pos)", "ifelse(is.na(x)"),
        ("gold ~ scale(clust, na.rm = TRUE)", "takes x, center, scale"),
        ("gold ~ pmin(clust, 1, na.rm = poly)", "TRUE or FALSE"),
        ("gold ~ cr(clust, df=3, upper_bound=2:4)", "one number"),
        # R fits these, but not as they read.
        ('gold ~ I(pos == c("n", "v"))', "%in%"),
        ('gold ~ ifelse(pos == "r", "a", factor(pos))', "as.character()"),
        ("gold ~ clust - offset(poly)", "only be added"),
        ("gold ~ clust + stats::offset(poly)", "Write offset(x)"),
        # The limits.
        ("gold ~ " + "clust + " * 200 + "poly", "limit is 1,000"),
        ("gold ~ " + "(" * 400 + "clust" + ")" * 400, "at most 120"),
        (
            "gold ~ " + " * ".join(f"I(clust^{power})" for power in range(40)),
            "1 to 100 terms",
        ),
        ("gold ~ poly(clust, 1e9)", "1 to 10"),
        ("gold ~ I(poly %in% 1:1e9)", "at most 100"),
    ],
    ids=lambda text: text[:40],
)
def test_a_refusal_names_the_mend(regress, formula, mend):
    with pytest.raises(ClusterabilityError) as error:
        regress(formula)
    assert mend in str(error.value).splitlines()[0]


def test_a_crossing_with_millions_of_columns_is_counted_and_not_built(
    regress, sep, usim
):
    terms = ["clust", "log(clust)", "exp(clust)", "sqrt(clust)", "abs(clust)"]
    row = (
        regress("gold ~ " + ":".join(f"factor({term})" for term in terms))
        .glance()
        .iloc[0]
    )
    levels = sep.merge(usim).value.nunique()
    assert (
        row.note == f"saturated: {levels**5 + 1:,} coefficients for 40 lemmas"
        and pd.isna(row.f)
    )


@pytest.mark.parametrize("levels", [("50%", "75%"), ("50%", "top"), ("a b", "a:b")])
def test_a_level_may_look_like_a_number(sep, usim, write, levels):
    table = usim[["lemma"]].assign(
        band=[levels[row % 3 == 0] for row in range(len(usim))]
    )
    covariates = data.read_covariates(write("c.csv", table.to_csv(index=False)))
    formulas = ["Umid ~ band", f'Umid ~ I(band == "{levels[1]}")']
    tidy = analysis.regress(sep, usim, formulas, covariates=covariates).tidy()
    means = usim.Umid.groupby(table.band).mean()
    assert tidy.term[1] == f"band{levels[1]}"
    assert tidy.estimate[[1, 3]].tolist() == pytest.approx(
        [means[levels[1]] - means[levels[0]]] * 2
    )
