# The gates on GitHub Actions: shards that measure, and one job that gives the verdict.
# A change is checked on the samples, and each week every recorded case is checked.
# Copy it to .github/workflows/, or let `m2v-gates init` do so. Make `verdict` the required check.
name: m2v-gates

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 0"
  workflow_dispatch: # the weekly run, now
    inputs:
      everything:
        description: Execute every case, also those with no recorded match
        type: boolean

permissions:
  contents: read

env:
  # What pip installs: a wheel's path, or a git address with a revision. By default this checkout.
  PACKAGE: ${{ vars.M2V_PACKAGE || '.' }}
  FULL: ${{ github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' }}

defaults:
  run:
    shell: bash -el {0}

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: ${{ contains('schedule workflow_dispatch', github.event_name) && 350 || 30 }}
    strategy:
      fail-fast: false
      matrix:
        # The first list is for the weekly run.
        shard: >-
          ${{ fromJSON(contains('schedule workflow_dispatch', github.event_name)
          && '[1, 2, 3]'
          || '[1, 2, 3]') }}
    env:
      EVERYTHING: ${{ inputs.everything }}
      SHARD: ${{ matrix.shard }}
      SHARDS: ${{ strategy.job-total }}
      BASE: ${{ github.event.pull_request.base.sha }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # for --against, and for the revision that wrote the baselines
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: gates
          # Keep Mesa at the version in baselines/index.json: another driver may check fewer cases.
          create-args: >-
            -c conda-forge python=3.12 pip spirv-tools mesa-lavapipe=26.2.3 libvulkan-loader
          cache-environment: true
      - uses: actions/cache@v4
        if: ${{ env.FULL != 'true' }} # The weekly run trusts no earlier result.
        with:
          path: ~/.cache/metal2vulkan
          key: m2v-gates-${{ matrix.shard }}-${{ github.sha }}
          restore-keys: m2v-gates-${{ matrix.shard }}-
      - name: Install
        run: |
          python -m pip install "$PACKAGE"
          echo "VK_DRIVER_FILES=$(echo "$CONDA_PREFIX"/share/vulkan/icd.d/lvp_icd*.json)" >> "$GITHUB_ENV"
          echo "LIBRARIES=$CONDA_PREFIX/lib" >> "$GITHUB_ENV"
      - name: Check
        env:
          LD_LIBRARY_PATH: ${{ env.LIBRARIES }} # for the Vulkan loader
        # A regression (1) is for the verdict to report. Anything else stops the shard.
        run: |
          m2v-gates doctor
          flags=()
          if [ "$EVERYTHING" = true ]; then
            flags+=(--full)
          elif [ "$FULL" = true ]; then
            flags+=(--full --recorded)
          fi
          if [ -n "$BASE" ] && git cat-file -e "$BASE:baselines/index.json"; then
            flags+=(--against "$BASE")
          fi
          GITHUB_STEP_SUMMARY='' m2v-gates check --shard "$SHARD/$SHARDS" "${flags[@]}" \
            --json "shards/$SHARD.json" --html "shards/$SHARD.html" || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shards/*.json

  verdict:
    needs: shard
    # A skipped job would count as passed, so it runs after a failed shard too, and `merge` fails.
    if: ${{ always() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: verdict
          create-args: -c conda-forge python=3.12 pip
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
          path: shards
      - name: Install
        run: python -m pip install "$PACKAGE"
      - name: Merge
        run: m2v-gates merge shards/*.json --html reports/gates.html --junit reports/gates.xml
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: reports

  review:
    if: ${{ github.event_name == 'pull_request' || github.event_name == 'push' }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # for BASE, and for the revisions that wrote the baselines
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: review
          create-args: -c conda-forge python=3.12 pip spirv-tools
          cache-environment: true
      - name: Install
        run: python -m pip install "$PACKAGE"
      - name: Diff
        # It writes the step summary. Groups of differences (1) are for a reviewer, and fail nothing.
        # The first push of a branch has no BASE, and a forced push may have removed it.
        run: |
          if git cat-file -e "$BASE^{commit}"; then
            m2v-gates diff --against "$BASE" --html reports/diff.html || [ $? -eq 1 ]
          fi
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: diff
          path: reports
          if-no-files-found: ignore
