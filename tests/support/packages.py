"""Tiny packages that pip and npm can install."""
from __future__ import annotations

import gzip
import io
import json
import re
import tarfile
import zipfile
from dataclasses import dataclass


def normalize(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


@dataclass(frozen=True)
class Release:
    name: str
    version: str
    requires: tuple[str, ...]
    time: float
    yanked: bool

    @property
    def module(self) -> str:
        return normalize(self.name).replace("-", "_")

    @property
    def wheel_name(self) -> str:
        return f"{self.module}-{self.version}-py3-none-any.whl"

    def metadata(self) -> bytes:
        extras = sorted({extra for need in self.requires for extra in re.findall(r"extra *== *['\"](.+?)['\"]", need)})
        lines = ["Metadata-Version: 2.1", f"Name: {self.name}", f"Version: {self.version}",
                 *(f"Provides-Extra: {extra}" for extra in extras),
                 *(f"Requires-Dist: {need}" for need in self.requires)]
        return "".join(f"{line}\n" for line in lines).encode()

    def wheel(self) -> bytes:
        info = f"{self.module}-{self.version}.dist-info"
        files = {f"{self.module}.py": f"__version__ = {self.version!r}\n".encode(),
                 f"{info}/METADATA": self.metadata(),
                 f"{info}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"}
        files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in [*files, f"{info}/RECORD"]).encode()
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for path, content in files.items():
                archive.writestr(zipfile.ZipInfo(path), content)
        return buffer.getvalue()

    def package_json(self) -> dict[str, object]:
        needs = (need.rpartition("@") for need in self.requires)
        return {"name": self.name, "version": self.version, "dependencies": {name: spec for name, _, spec in needs}}

    def tarball(self) -> bytes:
        content = json.dumps(self.package_json()).encode()
        entry = tarfile.TarInfo("package/package.json")
        entry.size = len(content)
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w") as archive:
            archive.addfile(entry, io.BytesIO(content))
        return gzip.compress(buffer.getvalue(), mtime=0)
