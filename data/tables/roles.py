"""What a column can be to a reader, and the headers that it usually has."""

_KINDS = (
    "",
    "target",
    "target_token",
    "target_char",
    "token",
    "word",
    "char",
    "span",
    "offset",
    "index",
    "idx",
    "position",
    "pos",
)


def _qualified(*names: str) -> list[str]:
    """`start` as in `target_start`, `start_char` and `start` itself."""
    return [
        header
        for kind in _KINDS
        for name in names
        for header in (f"{kind}_{name}", f"{name}_{kind}")
    ]


# A role is found under its own name first, then under these in order. Letter case and
# spacing do not count.
HEADERS: dict[str, tuple[str, ...]] = {
    "lemma": (
        "word",
        "headword",
        "lexeme",
        "lexelt",
        "target_lemma",
        "target_word",
        "target",
    ),
    "instance": (
        "identifier",
        "dataID",
        "instanceID",
        "id",
        "context_id",
        "usage_id",
        "use_id",
        "sentence_id",
        "sent_id",
    ),
    "pos": ("target_pos", "part_of_speech", "upos", "pos_tag", "word_class", "Wortart"),
    # Usages
    "context": ("sentence", "text"),
    "target": ("target_word", "target_token", "target_form", "word_form", "word"),
    "span": (
        "indexes_target_token",
        "indices_target_token",
        *_qualified(
            "span",
            "position",
            "offset",
            "spans",
            "positions",
            "offsets",
            "indices",
            "indexes",
        ),
    ),
    "start": (*_qualified("start", "begin"), "from"),
    "end": (*_qualified("end", "stop"), "to"),
    "token_index": ("target_index", "target_idx", "word_index", "word_idx"),
    "left": ("left_context", "context_left", "before", "context_before", "pre"),
    "keyword": ("kwic", "node", "hit", "match", "query_item"),
    "right": ("right_context", "context_right", "after", "context_after", "post"),
    "grouping": ("group", "period"),
    "forms": ("form",),
    # Senses
    "sense": (
        "gold_sense_id",
        "gold_sense_ids",
        "gold_sense",
        "sense_id",
        "identifier_sense",
    ),
    "cluster": ("cluster_id", "cluster_label"),
    # Substitutes
    "substitute": ("substitutes", "substitution", "substitutions"),
    "count": (),
    # Vectors
    "dimensions": (),
    # Distances
    "distance": ("cosine_distance", "euclidean_distance"),
    "similarity": ("cosine_similarity",),
    # Measurements
    "substitute_set": (),
    "metric": (),
    "k": (),
    "value": (),
    "selected": (),
    "n": (),
    "direction": (),
    # Judgments
    "instance1": (
        "identifier1",
        "lexsub_id1",
        "id1",
        "dataID1",
        "use1",
        "usage1",
        "sent1",
        "sentence1",
        "sentence_a",
    ),
    "instance2": (
        "identifier2",
        "lexsub_id2",
        "id2",
        "dataID2",
        "use2",
        "usage2",
        "sent2",
        "sentence2",
        "sentence_b",
    ),
    "context1": ("sentence1", "sent1", "text1", "sentence_a", "text_a", "context_a"),
    "context2": ("sentence2", "sent2", "text2", "sentence_b", "text_b", "context_b"),
    "grouping1": ("group1", "period1"),
    "grouping2": ("group2", "period2"),
    "annotator": (
        "user_id",
        "annotator_id",
        "rater",
        "rater_id",
        "worker",
        "worker_id",
        "coder",
        "judge",
        "participant",
        "subject",
        "user",
        "username",
    ),
    "judgment": ("rating", "relatedness", "score"),
    "judgments": ("ratings",),
    "label": (),
    "scale": ("label_set",),
    "non_label": ("cannot_annotate",),
    "predicted": (),
}
