"""Run the command line as `python -m rigcompile`."""

from rigcompile._cli.app import main

if __name__ == "__main__":
    main()
