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
      - uses: actions/setup-go@v5
        with: {go-version: stable}
      - uses: actions/setup-python@v5
        with: {python-version: "3.12"}
      - name: Install
        run: pip install meshcore pytest pytest-asyncio "git+https://github.com/meshbenchd/meshbench#subdirectory=clients/python"
      - name: Check the mesh itself, on 20 seeds
        run: meshctl test --fixture line --seeds 1..20 --junit results/mesh.xml
      - name: Test the bot
        run: pytest examples/bot --junitxml results/bot.xml
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: results
          path: |
            results
            ~/.cache/meshbench/recordings
