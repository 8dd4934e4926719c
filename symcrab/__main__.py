"""`python -m symcrab`."""

from symcrab.cli.main import main

main()
