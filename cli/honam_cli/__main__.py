"""`python -m honam_cli`, for where the `honam` script is not on the path."""

from honam_cli.main import run

if __name__ == "__main__":
    run()
