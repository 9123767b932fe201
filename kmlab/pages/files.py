"""Writing files so that a kill or a full disk leaves none half written."""

import os
from collections.abc import Mapping
from pathlib import Path


def write_whole(files: Mapping[Path, bytes], seal: Path | None = None) -> None:
    """Write all the files aside, then move them into place.

    `seal` is the one among them that vouches for the others: it goes first and comes back last.
    """
    order = sorted(files, key=lambda path: path == seal)
    drafts = {path: path.with_name(f".{path.name}.kmlab-draft") for path in order}
    try:
        for path, draft in drafts.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                file.write(files[path])
                file.flush()
                os.fsync(file.fileno())
        if seal:
            seal.unlink(missing_ok=True)
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for draft in filter(Path.exists, drafts.values()):
            draft.unlink()
