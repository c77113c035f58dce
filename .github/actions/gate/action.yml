name: nomArmy gate
description: Verifies the pull request or merge queue entry behind a workflow_run event, and posts the verdict as the status nomarmy/BASE.

inputs:
  token:
    description: Needs contents and pull-requests to read, and statuses to write.
    default: ${{ github.token }}
  refactor-label:
    description: The label by which a maintainer declares a refactor.
    default: refactor
  policy:
    description: The path of an organisation's policy, outside the checkout.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false

    - name: Install
      shell: bash
      run: |
        go build -C "$GITHUB_ACTION_PATH/../../.." -o "$RUNNER_TEMP/bin/nomarmy" ./cmd/nomarmy
        echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
        sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ~/.cache/nomarmy
        key: nomarmy-${{ runner.arch }}-${{ github.sha }}
        restore-keys: nomarmy-${{ runner.arch }}-

    - id: change
      name: Find the change, its approval and its label
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        EVENT: ${{ github.event.workflow_run.event || github.event_name }}
        HEAD: ${{ github.event.workflow_run.head_sha || github.sha }}
        BRANCH: ${{ github.event.workflow_run.head_branch || github.ref_name }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        LABEL: ${{ inputs.refactor-label }}
      run: bash "$GITHUB_ACTION_PATH/gate.sh" find

    - id: verify
      name: Verify
      if: steps.change.outputs.head
      shell: bash
      env:
        BASE: ${{ steps.change.outputs.base }}
        HEAD: ${{ steps.change.outputs.head }}
        FLAGS: ${{ steps.change.outputs.flags }}
        NOMARMY_POLICY: ${{ inputs.policy }}
      run: bash "$GITHUB_ACTION_PATH/gate.sh" verify

    - name: Post the verdict
      if: always() && steps.change.outputs.context
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.token }}
        HEAD: ${{ steps.change.outputs.head }}
        CONTEXT: ${{ steps.change.outputs.context }}
        STATUS: ${{ steps.verify.outputs.status }}
      run: bash "$GITHUB_ACTION_PATH/gate.sh" post

    - if: always() && steps.verify.outputs.status
      uses: actions/upload-artifact@v4
      with:
        name: nomarmy-report
        path: ${{ runner.temp }}/nomarmy.html
        if-no-files-found: ignore

    - if: github.event_name == 'push' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ~/.cache/nomarmy
        key: ${{ steps.cache.outputs.cache-primary-key }}
