"""Print the licence of every crate that goes into repobs for one target."""

import json
import re
import subprocess
import sys
from pathlib import Path

LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|^ofl|^ufl|^hack-regular\.txt", re.IGNORECASE)


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], encoding="utf-8")


def linked_crates(target: str) -> set[tuple[str, str]]:
    tree = cargo("tree", "-p", "repobs", "-e", "normal", "--prefix", "none", "--target", target)
    return set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))


def licence_texts(folder: Path) -> list[str]:
    files = sorted([*folder.glob("*"), *folder.glob("fonts/*")])
    named = (file for file in files if file.is_file() and LICENCE_FILE.search(file.name))
    return [file.read_text(encoding="utf-8", errors="replace").strip() for file in named]


def main(target: str) -> None:
    linked = linked_crates(target)
    users: dict[str, list[str]] = {}
    print("Crates in repobs. Where a crate offers a choice of licence, any of them may be used.\n")
    for crate in json.loads(cargo("metadata", "--format-version", "1"))["packages"]:
        if crate["source"] and (crate["name"], crate["version"]) in linked:
            name = f"{crate['name']} {crate['version']}"
            print(f"{name}: {crate['license']}; {crate['repository'] or 'crates.io'}")
            for text in licence_texts(Path(crate["manifest_path"]).parent):
                users.setdefault(text, []).append(name)
    for text, names in users.items():
        print(f"\n{'=' * 80}\n{', '.join(names)}\n\n{text}")


if __name__ == "__main__":
    main(sys.argv[1])
