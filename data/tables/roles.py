"""What a column can be to a reader, and the headers that it usually has."""


def _qualified(*names: str) -> list[str]:
    """`start` as in `target_start`, `start_char` and `start` itself."""
    kinds = [
        "",
        "target",
        "target_token",
        "target_char",
        "token",
        "word",
        "char",
        "span",
        "offset",
    ]
    kinds += ["index", "idx", "position", "pos"]
    return [
        header
        for kind in kinds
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
        *(
            "identifier",
            "dataID",
            "instanceID",
            "id",
            "context_id",
            "usage_id",
            "use_id",
        ),
        *("sentence_id", "sent_id"),
    ),
    "pos": ("target_pos", "part_of_speech", "upos"),
    # Usages
    "context": ("sentence", "text"),
    "target": ("target_word", "target_token", "target_form", "word_form", "word"),
    "span": (
        *("indexes_target_token", "indices_target_token"),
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
    "distance": (),
    "similarity": (),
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
    ),
    "context1": ("sentence1", "sent1", "text1"),
    "context2": ("sentence2", "sent2", "text2"),
    "grouping1": ("group1", "period1"),
    "grouping2": ("group2", "period2"),
    "annotator": (
        *(
            "user_id",
            "annotator_id",
            "rater",
            "rater_id",
            "worker",
            "worker_id",
            "coder",
            "judge",
        ),
        *("participant", "subject", "user", "username"),
    ),
    "judgment": ("rating", "relatedness", "score"),
    "judgments": ("ratings",),
    "label": (),
    "scale": ("label_set",),
    "non_label": ("cannot_annotate",),
    "predicted": (),
}
