# Copy to .github/workflows/. Set the repository variables STUDYC_GIT (a git URL of studyc) and
# STUDYC_REV (a commit), and allow Actions to create pull requests.
name: Refresh the reports

on:
  workflow_dispatch:
  repository_dispatch:
    types: [data-refreshed]
  schedule:
    - cron: "17 5 * * 1"

permissions:
  contents: write
  pull-requests: write

concurrency: refresh

jobs:
  refresh:
    # A runner that has Rust and gh, and can read the data. Only reports leave it.
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v5

      - name: Install studyc
        env:
          SOURCE: ${{ vars.STUDYC_GIT }}
          REVISION: ${{ vars.STUDYC_REV }}
        run: cargo install --locked --git "$SOURCE" --rev "$REVISION" studyc

      # Libraries that the pattern matches are checked and tested, and get no report.
      - name: Check the studies
        run: |
          studyc check --deny-warnings --format github studies/*/*.study
          studyc test studies/*/*.study

      # A warning about the data may mean a broken refresh, so it stops the job. Once you have looked
      # into one and accept it, quote it under accept_warnings in data.toml.
      - name: Run them
        id: run
        run: |
          mkdir -p reports
          cp -r reports "$RUNNER_TEMP/before"
          status=0
          studyc run --deny-warnings studies/*/*.study || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          # With a broken claim there are still reports to review.
          [ "$status" = 0 ] || [ "$status" = 3 ]

      - name: Say what moved
        run: |
          echo "The reports, on refreshed data." > "$RUNNER_TEMP/changes.md"
          for new in reports/*/; do
            old="$RUNNER_TEMP/before/$(basename "$new")"
            if [ -d "$old" ] && ! cmp -s "$old/results.json" "$new/results.json"; then
              echo >> "$RUNNER_TEMP/changes.md"
              studyc diff "$old" "$new" >> "$RUNNER_TEMP/changes.md"
            fi
          done

      - name: Open a pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          for results in reports/*/results.json; do git add "$(dirname "$results")"; done
          git diff --cached --quiet && exit 0
          branch="refresh/$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
          git switch --create "$branch"
          git -c user.name="github-actions[bot]" \
            -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit --message "Refresh the reports"
          git push origin "$branch"
          gh pr create --head "$branch" --title "Refresh the reports" --body-file "$RUNNER_TEMP/changes.md"

      - name: Fail if a claim broke
        if: steps.run.outputs.status == '3'
        run: exit 1
