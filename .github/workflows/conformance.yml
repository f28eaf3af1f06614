name: conformance
on:
  schedule:
    - cron: "23 5 * * *"
  workflow_dispatch:
    inputs:
      version:
        description: Claude Code version
        default: latest
permissions:
  contents: read
jobs:
  replay:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      image: node:20-bookworm
      # Each case runs in private mount and network namespaces.
      options: --privileged
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: apt-get update && apt-get install -y --no-install-recommends iproute2 jq python3
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: make conformance VERSION="$VERSION"
        env:
          VERSION: ${{ inputs.version || 'latest' }}
