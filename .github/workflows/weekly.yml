# dsse reads some private attributes of the HTTP clients, and its encoders follow the SDKs' models.
# A release of any of them can break it without a commit here. The groups pin nothing, so this gets the newest.
name: Newest clients and SDKs

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        target: [test, test-clients]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: make ${{ matrix.target }}
      - name: Show the versions
        if: ${{ !cancelled() }}
        run: |
          shopt -s nullglob
          for environment in .venv .venv/clients-*; do
            echo "$environment"
            .venv/bin/python -m pip --python "$environment" freeze
          done
