"""Print the licence of every crate that goes into repobs for one target."""

import json
import re
import struct
import subprocess
import sys
import zlib
from io import BytesIO
from pathlib import Path

LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|^ofl|^ufl|^hack-regular\.txt", re.IGNORECASE)


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], encoding="utf-8")


def linked_crates(target: str) -> set[tuple[str, str]]:
    tree = cargo("tree", "-p", "repobs", "-e", "normal", "--prefix", "none", "--target", target)
    return set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))


def licence_texts(folder: Path) -> list[str]:
    files = sorted([*folder.glob("*"), *folder.glob("fonts/*"), *folder.glob("oniguruma/*")])
    named = (file for file in files if file.is_file() and LICENCE_FILE.search(file.name))
    return [file.read_text(encoding="utf-8", errors="replace").strip() for file in named]


def grammar_licences(two_face: Path) -> list[tuple[str, str]]:
    """Each syntax grammar's name and licence, which two-face ships as compressed bincode."""
    packed = (two_face / "generated/acknowledgements_full.bin").read_bytes()
    data = BytesIO(zlib.decompress(packed))

    def length() -> int:
        return struct.unpack("<Q", data.read(8))[0]

    licences = []
    for _ in range(length()):
        data.read(4)  # The kind of licence.
        text = data.read(length()).decode()
        path = Path(data.read(length()).decode())
        licences.append((f"the {path.parent.name} grammar", text.strip()))
    return licences


def main(target: str) -> None:
    linked = linked_crates(target)
    users: dict[str, list[str]] = {}
    print("Crates in repobs. Where a crate offers a choice of licence, any of them may be used.\n")
    for crate in json.loads(cargo("metadata", "--format-version", "1"))["packages"]:
        if crate["source"] and (crate["name"], crate["version"]) in linked:
            name = f"{crate['name']} {crate['version']}"
            print(f"{name}: {crate['license']}; {crate['repository'] or 'crates.io'}")
            folder = Path(crate["manifest_path"]).parent
            for text in licence_texts(folder):
                users.setdefault(text, []).append(name)
            if crate["name"] == "two-face":
                for grammar, text in grammar_licences(folder):
                    users.setdefault(text, []).append(grammar)
    for text, names in users.items():
        print(f"\n{'=' * 80}\n{', '.join(names)}\n\n{text}")


if __name__ == "__main__":
    main(sys.argv[1])
