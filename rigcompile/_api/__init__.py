"""The public functions and classes. `rigcompile/__init__.py` exports them."""
