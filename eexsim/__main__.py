"""`python -m eexsim`."""

from eexsim.cli.main import main

if __name__ == "__main__":
    main()
