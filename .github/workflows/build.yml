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
        run: python -m pip install -e ".[test]" && python -m pytest -n 2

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
      SIGNS: ${{ secrets.WINDOWS_CERTIFICATE != '' }}
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: unsigned-windows
          path: dist
      - name: Sign Setup.exe
        if: env.SIGNS == 'true'
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
        run: |
          $certificate = "$env:RUNNER_TEMP\certificate.pfx"
          [IO.File]::WriteAllBytes($certificate, [Convert]::FromBase64String($env:CERTIFICATE))
          $signtool = (Get-Item "${env:ProgramFiles(x86)}\Windows Kits\10\bin\*\x64\signtool.exe")[-1]
          & $signtool sign /f $certificate /p $env:PASSWORD /fd sha256 /td sha256 /tr http://timestamp.digicert.com (Get-Item dist\*.exe)
          Remove-Item $certificate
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
    needs: [tests, on-windows, on-macos]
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
