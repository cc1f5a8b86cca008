"""`python -m benches NAME [OPTIONS]` runs the `main()` of the module `benches.NAME`."""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]) if module.name[0] != "_"]
    parser = argparse.ArgumentParser(prog="python -m benches", description="Score and time tercet beside its peers.")
    parser.add_argument("benchmark", choices=names, help="add --help after it for its options")
    name = parser.parse_args(sys.argv[1:2]).benchmark
    sys.argv[:2] = [f"{parser.prog} {name}"]
    importlib.import_module(f"benches.{name}").main()


if __name__ == "__main__":
    main()
