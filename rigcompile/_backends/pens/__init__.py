"""The pens back end, for ArcCreate: a few hundred groups of one arc each, moved by keys."""
