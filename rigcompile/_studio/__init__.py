"""Tuning a scene live: a local server round the pipeline, and its page in `web/`."""
