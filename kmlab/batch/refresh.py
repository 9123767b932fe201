"""Store fresh outputs in notebooks, and nothing that differs from one run or machine to the next."""

from pathlib import Path

import nbformat

from ..pages.files import write_whole
from .execute import execute
from .notebook import Notebook

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def refresh(path: Path) -> str | None:
    """Run the notebook and rewrite it. If it fails, leave it as it was and return the error."""
    before = path.read_bytes()
    Notebook(path)  # names the problem if it is no notebook
    notebook, error = execute(path)
    if error:
        return error
    if path.read_bytes() != before:
        return "it was edited while it ran"
    notebook.metadata = METADATA
    for cell in notebook.cells:
        noise = ("papermill", "execution", "collapsed", "scrolled", "trusted")
        cell.metadata = {key: value for key, value in cell.metadata.items() if key not in noise and value}
    write_whole({path: (nbformat.writes(notebook) + "\n").encode()})
    return None
