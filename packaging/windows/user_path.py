"""`user_path.py add|remove FOLDER` edits the user's PATH. NSIS would cut a long PATH short, so Python does it."""

import sys


def edited(path: str, action: str, folder: str) -> str:
    """The folder goes last, so that it hides no other program. Every other entry stays exactly as it is."""
    entries = [entry for entry in path.split(";") if entry.rstrip("\\").lower() != folder.lower()] if path else []
    return ";".join([*entries, folder] if action == "add" else entries)


def main(action: str, folder: str) -> None:
    import winreg

    with winreg.CreateKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
        try:
            path, kind = winreg.QueryValueEx(key, "Path")
        except FileNotFoundError:
            path, kind = "", winreg.REG_EXPAND_SZ
        winreg.SetValueEx(key, "Path", 0, kind, edited(path, action, folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
