"""Two tables are joined loosely only where one lemma fits."""

import pytest

from clusterability.data.lemmas import join_pos, rename_lemmas


@pytest.mark.parametrize(
    ("names", "known", "expected"),
    [
        (["Post.N"], ["post.n", "post.v"], {"Post.N": "post.n"}),
        (["post"], ["post.n", "post.v"], {}),
        (["post.n", "post.v"], ["post"], {}),
        (["post", "post_nn"], ["post.n"], {"post_nn": "post.n"}),
        (["post-n", "post_nn"], ["post.n"], {}),
        (["Essen", "essen"], ["essen"], {"essen": "essen"}),
        (["Essen"], ["Essen.n", "essen.v"], {"Essen": "Essen.n"}),
        (["ESSEN"], ["Essen", "essen"], {}),
        (["Maße"], ["Masse"], {}),
    ],
)
def test_the_closest_spelling_is_joined(names, known, expected):
    assert rename_lemmas(names, known) == expected
    assert rename_lemmas(names[::-1], known[::-1]) == expected


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        (["Noun", "VBD"], ["up.n", "up.v"]),
        (["prep", "adv."], ["up.prep", "up.r"]),
        (["NN", "NNS"], ["up", "up"]),
        (["n", ""], ["up", "up"]),
        (["3", "12"], ["up", "up"]),
    ],
)
def test_what_a_pos_column_parts(tags, expected):
    assert join_pos(["up", "up"], tags) == expected
    assert join_pos(["up.a", "up.a"], tags) == ["up.a", "up.a"]
