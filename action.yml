name: meshbench
description: Run your tests against a simulated LoRa mesh, or under seeded faults
inputs:
  run:
    description: Your tests, as a bash script. Without it, `test` checks the fixture's own assertions.
  mode:
    description: "`test` or `chaos`"
    default: test
  fixture:
    description: A file, or the name of a shipped fixture
  firmware:
    description: "`builtin`, a directory of builds, `native` for the newest published ones, or their version or tag"
  seeds:
    description: Such as 1..20
  arguments:
    description: More arguments for meshctl, one to a line, such as `--endpoint=serial:East Hill`
  working-directory:
    description: Where the tests run, and where paths start
    default: .
  version:
    description: The release of meshbench, or `latest`. By default it is this action's tag, if that names a release.
  releases-url:
    description: Where the releases of meshbench are, for a mirror
    default: https://github.com/meshbenchd/meshbench/releases
  github-token:
    description: Raises GitHub's rate limit for finding firmware. Your tests do not get it.
    default: ${{ github.token }}
outputs:
  results:
    description: The directory with junit.xml and, after a failure, the recordings and the fixture that chaos found
    value: ${{ steps.install.outputs.results }}
runs:
  using: composite
  # Inputs reach the shell as variables only, so that none is read as code.
  steps:
    - id: install
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/deploy/action/install.sh"
      working-directory: ${{ inputs.working-directory }}
      env:
        ACTION_REF: ${{ github.action_ref }}
        INPUT_FIRMWARE: ${{ inputs.firmware }}
        INPUT_RELEASES_URL: ${{ inputs.releases-url }}
        INPUT_VERSION: ${{ inputs.version }}
    - id: restore
      if: steps.install.outputs.firmware-key != ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.install.outputs.home }}/firmware
        key: ${{ steps.install.outputs.firmware-key }}
    - if: steps.install.outputs.firmware-key != '' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      run: meshctl firmware pull -- "${INPUT_FIRMWARE#native}"
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_FIRMWARE: ${{ inputs.firmware }}
        MESHBENCH_HOME: ${{ steps.install.outputs.home }}
    # Saved before the tests, since a job that fails saves nothing at its end.
    - if: steps.install.outputs.firmware-key != '' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.install.outputs.home }}/firmware
        key: ${{ steps.install.outputs.firmware-key }}
    - id: run
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/deploy/action/run.sh"
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_FIRMWARE: ${{ inputs.firmware }}
        INPUT_FIXTURE: ${{ inputs.fixture }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_RUN: ${{ inputs.run }}
        INPUT_SEEDS: ${{ inputs.seeds }}
        MESHBENCH_HOME: ${{ steps.install.outputs.home }}
        RESULTS: ${{ steps.install.outputs.results }}
    - if: failure() && steps.run.outcome == 'failure'
      uses: actions/upload-artifact@v4
      with:
        name: ${{ steps.install.outputs.artifact }}
        path: ${{ steps.install.outputs.results }}
