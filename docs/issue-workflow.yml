# Copy this to .github/workflows/foreman.yml. See away.md for what it needs.
name: foreman

on:
  issues:
    types: [labeled]

permissions:
  contents: write
  issues: read
  pull-requests: write

jobs:
  resolve:
    if: github.event.label.name == 'foreman'
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    concurrency: foreman-${{ github.event.issue.number }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false # so that no gate finds the token in .git

      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false

      # Install your project's own tools here too.
      - name: Install foreman, an agent and its sandbox
        run: |
          go install github.com/foreman/foreman/cmd/foreman@latest
          npm install --global @anthropic-ai/claude-code
          sudo apt-get update
          sudo apt-get install --yes bubblewrap socat
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          git config --global user.name "github-actions[bot]"
          git config --global user.email "41898282+github-actions[bot]@users.noreply.github.com"

      - name: Plan, build and check
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          GH_TOKEN: ${{ github.token }}
          ISSUE: ${{ github.event.issue.number }}
        run: foreman plan --issue "$ISSUE" --run --yes

      - name: Open the pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          foreman pr --yes

      - name: Say how it went
        if: always()
        run: foreman status --export >>"$GITHUB_STEP_SUMMARY"
