"""What a batch needs to know about a notebook before running it."""

import ast
import json
from pathlib import Path
from typing import Any

from .stamps import digest


class Notebook:
    """A notebook's source and parameters. It is read as JSON: nbformat takes a second to import."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.source = json.loads(path.read_bytes())
            cells = self.source["cells"]
            for cell in cells:
                cell["source"] = "".join(cell["source"])
                if cell["cell_type"] == "code":
                    cell |= {"outputs": [], "execution_count": None}
            # What a run depends on. Outputs, ids and metadata change whenever the notebook is saved.
            content = [
                [cell["cell_type"], cell["source"], cell["metadata"].get("tags", []), cell.get("attachments")]
                for cell in cells
            ]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise ValueError(f"{path.name} is not a Jupyter notebook") from None
        self.digest = digest(content)
        self.defaults = self._defaults(next((s for _, s, tags, _ in content if "parameters" in tags), ""))

    def _defaults(self, cell: str) -> dict[str, Any]:
        """The parameters cell's values. papermill's own reader mangles text that holds = or #."""
        try:
            return {
                target.id: json.loads(json.dumps(ast.literal_eval(line.value)))
                for line in ast.parse(cell).body
                if isinstance(line, ast.Assign | ast.AnnAssign) and line.value
                for target in (line.targets if isinstance(line, ast.Assign) else [line.target])
                if isinstance(target, ast.Name)
            }
        except (SyntaxError, ValueError, TypeError):
            raise ValueError(
                f"the parameters cell of {self.path.name} may hold only name = literal"
            ) from None
