name: Wheels

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
      # One abi3 wheel serves this Python and all later ones.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist
          manylinux: auto
      - name: Run the demo from the wheel
        shell: bash
        run: pip install dist/*.whl && tercet demo
      # Each CPU takes its own SIMD paths, so each platform runs the tests. Spark's run in the next job.
      - name: Run the tests on the wheel
        shell: bash
        run: |
          pip install "$(echo dist/*.whl)[test]"
          python -m pytest --quiet --ignore tests/cluster/test_spark.py
      - name: Run the tests of the core
        run: cargo test --locked --profile quick --workspace
      - uses: actions/upload-artifact@v7
        with:
          name: wheel-${{ matrix.os }}
          path: dist

  versions:
    needs: wheel
    strategy:
      fail-fast: false
      matrix:
        versions: [oldest, newest]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - uses: actions/download-artifact@v8
        with:
          name: wheel-ubuntu-24.04
          path: dist
      - run: pip install uv
      - name: Run every test, Spark's too
        run: .ci/versions --only ${{ matrix.versions }} --wheel dist/*.whl -- --quiet

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Run the demo from the sdist
        run: pip install dist/*.tar.gz && tercet demo
      - uses: actions/upload-artifact@v7
        with:
          name: sdist
          path: dist
