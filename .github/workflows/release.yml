# A version tag makes a draft release: archives, deb, rpm, the Homebrew formula, an MSI and a macOS pkg.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

env:
  GH_TOKEN: ${{ github.token }}

jobs:
  packages:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod, cache: false}
      - run: go test ./...
      - uses: goreleaser/goreleaser-action@v6
        with: {version: v2.11.2, args: release --clean}
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - name: Build the MSI
        run: |
          sudo apt-get update && sudo apt-get install -y wixl msitools
          version=${GITHUB_REF_NAME#v}
          unzip -q "dist/guardwire_${version}_windows_amd64.zip" -d dist/msi
          packaging/windows/build-msi "$version" dist/msi "dist/guardwire_${version}_windows_amd64.msi"
          (cd dist && sha256sum -- *.msi >>checksums.txt)
          gh release upload --clobber "$GITHUB_REF_NAME" dist/*.msi dist/checksums.txt dist/homebrew/guardwire.rb

  pkg:
    needs: packages
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - name: Build the pkg
        run: |
          gh release download "$GITHUB_REF_NAME" --dir dist --pattern '*_darwin_*.tar.gz' --pattern checksums.txt
          packaging/macos/build-pkg "${GITHUB_REF_NAME#v}" dist
          (cd dist && shasum -a 256 -- *.pkg >>checksums.txt)
          gh release upload --clobber "$GITHUB_REF_NAME" dist/*.pkg dist/checksums.txt
