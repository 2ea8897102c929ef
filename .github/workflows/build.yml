name: Tests and installers

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && bash .ci/run
      - if: runner.os != 'Linux'
        run: python -m pip install -e ".[test]" && python -m pytest -n 2 -m ''

  lowest-bounds:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - run: sudo apt-get update && sudo apt-get install -y libegl1 libgl1 libdbus-1-3 libxkbcommon0 fonts-dejavu-core
      - name: Install the oldest versions that pyproject.toml allows
        run: |
          uv venv --python 3.11
          uv pip compile pyproject.toml --resolution lowest-direct --only-binary :all: --output-file lowest.txt
          uv pip install --constraints lowest.txt --editable ".[test]"
      - run: .venv/bin/pytest -n 2 -m ''

  installers:
    if: github.event_name != 'pull_request'
    strategy:
      matrix:
        target: [windows, macos]
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update && sudo apt-get install -y nsis
      - run: uv run packaging/make_installer.py ${{ matrix.target }}
      - if: matrix.target == 'macos'
        run: uv run packaging/check_macos.py
      - uses: actions/upload-artifact@v4
        with:
          name: unsigned-${{ matrix.target }}
          path: dist/dpmed-*

  on-windows:
    needs: installers
    runs-on: windows-latest
    timeout-minutes: 30
    defaults:
      run:
        shell: pwsh
    env:
      SIGNS: ${{ secrets.AZURE_CLIENT_SECRET != '' }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: unsigned-windows
          path: dist
      # The key of a publicly trusted certificate may not leave its hardware, so a service signs.
      - name: Sign Setup.exe
        if: env.SIGNS == 'true'
        uses: azure/artifact-signing-action@v1
        with:
          azure-tenant-id: ${{ secrets.AZURE_TENANT_ID }}
          azure-client-id: ${{ secrets.AZURE_CLIENT_ID }}
          azure-client-secret: ${{ secrets.AZURE_CLIENT_SECRET }}
          endpoint: ${{ secrets.SIGNING_ENDPOINT }}
          signing-account-name: ${{ secrets.SIGNING_ACCOUNT }}
          certificate-profile-name: ${{ secrets.SIGNING_PROFILE }}
          files-folder: ${{ github.workspace }}\dist
          files-folder-filter: exe
          file-digest: SHA256
          timestamp-rfc3161: http://timestamp.acs.microsoft.com
          timestamp-digest: SHA256
      - name: Install, self-test, upgrade and uninstall
        run: |
          $folder = "$env:RUNNER_TEMP\Logiciels de Zo$([char]0xEB)\dpmed"
          function Invoke-Checked($program, $arguments) {
            $status = (Start-Process $program $arguments -Wait -PassThru -NoNewWindow).ExitCode
            if ($status) { throw "$program ended with $status" }
          }
          $setup = (Get-Item dist\*.exe).FullName
          Invoke-Checked $setup "/S /D=$folder"
          Invoke-Checked "$folder\bin\dpmed.exe" "self-test --record dist\self-test-windows.txt"
          Invoke-Checked $setup "/S"
          Invoke-Checked "$folder\bin\dpmed.exe" "example"
          Invoke-Checked "$folder\Uninstall dpmed.exe" "/S"
          if (Test-Path $folder) { throw "The uninstaller left $(Get-ChildItem -Recurse $folder)" }
      - uses: actions/upload-artifact@v4
        with:
          name: checked-windows
          path: dist

  on-macos:
    needs: installers
    runs-on: macos-latest
    timeout-minutes: 90
    env:
      SIGNS: ${{ secrets.MACOS_CERTIFICATE != '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: unsigned-macos
          path: dist
      - name: Self-test the application as it was built
        run: |
          tar -xf dist/*.tar.xz
          dpmed.app/Contents/MacOS/dpmed self-test
      - name: Import the certificate
        if: env.SIGNS == 'true'
        uses: apple-actions/import-codesign-certs@v3
        with:
          p12-file-base64: ${{ secrets.MACOS_CERTIFICATE }}
          p12-password: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
      - name: Sign, make the disk image and notarise
        env:
          SIGNING_IDENTITY: ${{ env.SIGNS == 'true' && 'Developer ID Application' || '-' }}
          APPLE_ID: ${{ secrets.APPLE_ID }}
          APPLE_TEAM_ID: ${{ secrets.APPLE_TEAM_ID }}
          APPLE_APP_PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: |
          archive=$(echo dist/*.tar.xz)
          packaging/macos/make_dmg.sh dpmed.app "${archive%.tar.xz}.dmg"
      - name: Self-test from the read-only image, and hand it a project as Finder does
        run: |
          volume="$RUNNER_TEMP/Logiciels de Zoë"
          hdiutil attach dist/*.dmg -readonly -mountpoint "$volume"
          "$volume/dpmed.app/Contents/MacOS/dpmed" self-test --record dist/self-test-macos.txt
          "$volume/dpmed.app/Contents/MacOS/dpmed" example --save "$RUNNER_TEMP/handed.dpmed"
          open --env "DPMED_STATE=$RUNNER_TEMP/state" -a "$volume/dpmed.app" "$RUNNER_TEMP/handed.dpmed"
          # The window lists a project among its recent files once it has read it.
          for _ in $(seq 90); do
            if grep -qs handed.dpmed "$RUNNER_TEMP/state/preferences.ini"; then exit 0; fi
            sleep 2
          done
          exit 1
      - uses: actions/upload-artifact@v4
        with:
          name: checked-macos
          path: dist

  downloads:
    needs: [tests, lowest-bounds, on-windows, on-macos]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: checked-*
          merge-multiple: true
      - run: sha256sum dpmed-* > SHA256SUMS.txt
      - uses: actions/upload-artifact@v4
        with:
          name: downloads
          path: .
