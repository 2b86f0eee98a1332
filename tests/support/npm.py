"""Takes one file from a package on npm, running none of its code: python3 -m support.npm PACKAGE FILE OUT"""

import argparse
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path


def download(package: str, name: str) -> bytes:
    """Returns the file's content, or exits with the reason."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            subprocess.run(["npm", "pack", "--loglevel=error", "--ignore-scripts", package], cwd=folder, check=True,
                           stdout=subprocess.DEVNULL)
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"cannot get {package} with npm: {error}")
        with tarfile.open(next(Path(folder).glob("*.tgz")), "r|gz") as archive:
            for member in archive:
                if member.name == f"package/{name}" and (file := archive.extractfile(member)):
                    return file.read()
    sys.exit(f"{package} holds no {name}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m support.npm", description=__doc__)
    parser.add_argument("package")
    parser.add_argument("file")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    args.out.write_bytes(download(args.package, args.file))


if __name__ == "__main__":
    main()
