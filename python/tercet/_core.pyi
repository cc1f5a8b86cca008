__version__: str

def simd_paths() -> tuple[str, list[str]]: ...

# Tables

# Regression

# Zoo

# Tetragon

# ChronoEpilogi
