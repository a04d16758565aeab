# Copy this to .github/workflows/mesh.yaml. Its paths are those of the example bot.
name: mesh
on: [push, pull_request]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Check the mesh itself, on 20 seeds
        uses: meshbenchd/meshbench@v0.1.0
        with:
          fixture: line
          seeds: 1..20

      # The bot's tests import the Python client, which pip builds with Go. The action needs neither.
      - uses: actions/setup-go@v5
        with: {go-version: stable}
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - run: pip install meshcore pytest "git+https://github.com/meshbenchd/meshbench#subdirectory=clients/python"
      - run: pytest examples/bot

      - name: Talk to the bot
        uses: meshbenchd/meshbench@v0.1.0
        with:
          mode: test # or chaos, to do so under faults
          fixture: examples/bot/mesh.yaml
          arguments: --speed=10
          run: python examples/bot/converse.py
