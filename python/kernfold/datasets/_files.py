"""Find a data set's file in the local folder, or download it there."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pooch

Folder = str | os.PathLike[str] | None


@cache
def registry() -> pooch.Pooch:
    """Each file's checksum and address."""
    files = pooch.create(path="", base_url="")
    files.load_registry(Path(__file__).with_name("registry.txt"))
    return files


@dataclass
class Store:
    data_home: Folder
    download_if_missing: bool

    @property
    def home(self) -> Path:
        chosen = self.data_home or os.environ.get("KERNFOLD_DATA") or pooch.os_cache("kernfold")
        return Path(chosen).expanduser()

    def find(self, name: str) -> Path | None:
        """`name` is "set/file", and the folder may also be that of the one set."""
        for path in (self.home / name, self.home / Path(name).name):
            if path.is_file():
                if pooch.file_hash(str(path)) != registry().registry[name]:
                    raise OSError(
                        f"{path} is not the published file: its SHA-256 should be "
                        f"{registry().registry[name]}. Move it away, and it will be downloaded."
                    )
                return path
        return None

    def fetch(self, name: str) -> Path:
        if path := self.find(name):
            return path
        path, url = self.home / name, registry().urls[name]
        advice = f"Save {url} as {path}, or set data_home or KERNFOLD_DATA to a folder that has it."
        if not self.download_if_missing:
            raise FileNotFoundError(f"{name} is missing and download_if_missing=False. {advice}")
        try:
            return Path(pooch.retrieve(url, registry().registry[name], path.name, path.parent))
        except (OSError, ValueError) as cause:  # The second is a wrong checksum.
            raise OSError(f"Could not download {name} ({cause}). {advice}") from cause
