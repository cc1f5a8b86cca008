"""tercet's benchmarks. Run `python -m benches` from the project's root."""
