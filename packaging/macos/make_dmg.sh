#!/usr/bin/env bash
# On a Mac: `make_dmg.sh dpmed.app OUT.dmg` signs the application and makes a disk image of it.
# With SIGNING_IDENTITY it signs as that developer, and otherwise ad hoc.
# With APPLE_ID, APPLE_TEAM_ID and APPLE_APP_PASSWORD as well, it has the image notarised.
set -euo pipefail
app=$1
image=$2
identity=${SIGNING_IDENTITY:--}

sign=(codesign --force --sign "$identity" --options runtime --entitlements "$(dirname "$0")/entitlements.plist")
if [ "$identity" != - ]; then sign+=(--timestamp); fi

# From the inside out. Each library is signed as a copy, since codesign takes a file within one of Qt's frameworks for
# the whole framework, whose links a wheel cannot hold.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
find "$app/Contents/Resources" -type f \( -name '*.so' -o -name '*.dylib' -o -path '*/Versions/A/Qt*' -o -path '*/bin/*' \) |
  while IFS= read -r library; do
    copy=$scratch/$(basename "$library")
    cp -p "$library" "$copy"
    "${sign[@]}" "$copy"
    mv -f "$copy" "$library"
  done
"${sign[@]}" "$app/Contents/MacOS/dpmed"
"${sign[@]}" "$app"
codesign --verify --strict "$app"

ditto "$app" "$scratch/dpmed.app"
ln -s /Applications "$scratch/Applications"
hdiutil create -volname dpmed -srcfolder "$scratch" -fs HFS+ -format ULMO -ov "$image"

if [ "$identity" != - ]; then
  codesign --sign "$identity" --timestamp "$image"
  if [ -n "${APPLE_ID:-}" ]; then
    xcrun notarytool submit "$image" --wait \
      --apple-id "$APPLE_ID" --team-id "$APPLE_TEAM_ID" --password "$APPLE_APP_PASSWORD"
    xcrun stapler staple "$image"
  fi
fi
