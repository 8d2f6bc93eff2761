name: Nightly campaign

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
    inputs:
      time:
        description: How long to fuzz
        default: 4h

permissions:
  contents: read

# Two at once would each save a corpus that lacks the other's inputs.
concurrency: nightly

jobs:
  fuzz:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v4
      # Only the corpus is kept, so that a fixed finding does not fail later nights.
      - uses: actions/cache/restore@v4
        with:
          path: night/corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: corpus-
      - run: scripts/run
      - name: Fuzz
        env:
          FUZZ_TIME: ${{ inputs.time || '4h' }}
        run: build/release/bin/tensorlaws fuzz --dir night --time "$FUZZ_TIME"
      - name: Minimise the corpus
        if: ${{ !cancelled() && hashFiles('night/campaign.json') != '' }}
        run: build/release/bin/tensorlaws merge night
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() && hashFiles('night/campaign.json') != '' }}
        with:
          path: night/corpus
          key: corpus-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: |
            night/report.html
            night/findings
            night/pending
