"""Tuning a scene live: a local server round the compiler. Its page is in `_preview/web`."""
