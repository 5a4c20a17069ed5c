"""What a column can be to a reader, and the headers that it usually has."""

# A role is found under its own name first, then under these in order. Letter case and spacing do not count.
HEADERS: dict[str, tuple[str, ...]] = {
    "lemma": ("word", "headword", "lexeme", "lexelt", "target_lemma", "target_word", "target"),
    "instance": ("identifier", "dataID", "id", "context_id", "usage_id", "use_id", "sentence_id", "sent_id"),
    # Usages
    "context": ("sentence", "text"),
    "target": ("target_word", "target_token", "target_form", "word_form"),
    "span": (
        *("indexes_target_token", "indices_target_token", "target_position", "target_positions"),
        *("target_span", "target_offset", "target_offsets", "target_indices", "target_indexes"),
        *("position", "positions", "offset", "offsets", "spans"),
    ),
    "start": (
        *("target_start", "token_start", "char_start", "span_start", "offset_start", "start_char"),
        *("start_offset", "start_index", "start_idx", "start_position", "start_pos", "begin"),
    ),
    "end": (
        *("target_end", "token_end", "char_end", "span_end", "offset_end", "end_char"),
        *("end_offset", "end_index", "end_idx", "end_position", "end_pos", "stop"),
    ),
    "token_index": ("target_index", "target_idx", "word_index", "token_position", "word_position"),
    "left": ("left_context", "context_left", "before", "context_before", "pre"),
    "keyword": ("kwic", "node", "hit", "match", "query_item"),
    "right": ("right_context", "context_right", "after", "context_after", "post"),
    "grouping": ("group", "period"),
    "forms": ("form",),
    # Senses
    "sense": ("gold_sense_id", "gold_sense_ids", "gold_sense", "sense_id"),
    "cluster": (),
    # Substitutes
    "substitute": ("substitutes", "substitution", "substitutions"),
    "count": (),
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
    "instance1": (),
    "instance2": (),
    "annotator": (),
    "judgment": (),
    "label": (),
}
