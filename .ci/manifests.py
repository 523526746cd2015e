"""Write the Scoop and winget manifests for a Windows archive, beside it.

    python3 .ci/manifests.py target/dist/repobs-0.1.0-windows-x86_64.zip https://github.com/OWNER/repobs
"""

import hashlib
import json
import re
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

DESCRIPTION = "Observe your Git worktrees and coding agents, locally"
WINGET_SCHEMA = "1.10.0"


@dataclass
class Release:
    home: str
    owner: str
    version: str
    digest: str

    def url(self, version: str) -> str:
        return f"{self.home}/releases/download/v{version}/repobs-{version}-windows-x86_64.zip"


def scoop(release: Release) -> dict:
    return {
        "version": release.version,
        "description": DESCRIPTION,
        "homepage": release.home,
        "license": "MIT",
        "architecture": {"64bit": {"url": release.url(release.version), "hash": release.digest}},
        "bin": "repobs.com",
        "shortcuts": [["repobs.exe", "repobs"]],
        "checkver": "github",
        "autoupdate": {"architecture": {"64bit": {"url": release.url("$version")}}},
    }


def winget(release: Release) -> dict[str, str]:
    package = f"{release.owner}.repobs"

    def manifest(kind: str, body: str) -> str:
        return (
            f"PackageIdentifier: {package}\nPackageVersion: {json.dumps(release.version)}\n{body}"
            f"ManifestType: {kind}\nManifestVersion: {WINGET_SCHEMA}\n"
        )

    # winget links only .exe files. With the folder itself on PATH, shells find repobs.com.
    installer = f"""\
InstallerType: zip
NestedInstallerType: portable
NestedInstallerFiles:
  - RelativeFilePath: repobs.exe
ArchiveBinariesDependOnPath: true
Installers:
  - Architecture: x64
    InstallerUrl: {release.url(release.version)}
    InstallerSha256: {json.dumps(release.digest.upper())}
"""
    locale = f"""\
PackageLocale: en-US
Publisher: {json.dumps(release.owner)}
PackageName: repobs
PackageUrl: {release.home}
License: MIT
ShortDescription: {DESCRIPTION}
"""
    return {
        f"{package}.yaml": manifest("version", "DefaultLocale: en-US\n"),
        f"{package}.installer.yaml": manifest("installer", installer),
        f"{package}.locale.en-US.yaml": manifest("defaultLocale", locale),
    }


def main(archive: Path, home: str) -> None:
    name = re.fullmatch(r"repobs-(.+)-windows-x86_64\.zip", archive.name)
    place = re.fullmatch(r"https://[^/]+/([\w-]+)/[\w.-]+", home)
    if not name or not place:
        sys.exit(__doc__)
    release = Release(home, place[1], name[1], hashlib.sha256(archive.read_bytes()).hexdigest())
    for program in ["repobs.exe", "repobs.com"]:
        if program not in zipfile.ZipFile(archive).namelist():
            sys.exit(f"{archive} lacks {program} at its top level")
    files = {"repobs.json": json.dumps(scoop(release), indent=4) + "\n", **winget(release)}
    for file, text in files.items():
        archive.with_name(file).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2])
