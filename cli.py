"""Run the `satplan` command from a checkout: `python cli.py solve encodings/blocks-world.toml`."""

from satplan.cli import main

if __name__ == "__main__":
    main()
