"""`python -m satplan` is the `satplan` command."""

from satplan.cli import main

if __name__ == "__main__":
    main()
