"""What a batch needs to know about a notebook before running it."""

import ast
import hashlib
import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any


class Notebook:
    """A notebook's source, parameters and files. It is read as JSON: nbformat takes a second to import."""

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
        self.digest = hashlib.sha256(json.dumps(content).encode()).hexdigest()
        self.code = "\n".join(source for kind, source, *_ in content if kind == "code")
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

    def files(self) -> dict[str, Path]:
        """The files that the code names in quotes, and the modules it imports from its own folder."""
        folder = self.path.parent
        found: dict[str, Path] = {}
        patterns = re.findall(r"""["']([^"'\n]{0,250}\.\w+)(?=["'])""", self.code)
        for module in re.findall(r"^[ \t]*(?:from|import) +(\w+)", self.code, re.MULTILINE):
            if (folder / f"{module}.py").is_file() or (folder / module / "__init__.py").is_file():
                patterns += ["*.py", f"{module}/**/*.py"]
        for pattern in patterns:
            with suppress(OSError, ValueError, RuntimeError):  # most text is no file's name
                found |= self.find(pattern, folder)
        return found

    def find(self, pattern: str, folder: Path) -> dict[str, Path]:
        """The files that `pattern` names from `folder`, each under the path that the notebook sees."""
        typed = Path(pattern).expanduser()
        base, relative = folder / typed.anchor, typed.relative_to(typed.anchor)
        matches = base.glob(str(relative)) if "*" in pattern else [base / relative]
        files = [file for match in matches for file in (match, *match.rglob("*")) if file.is_file()]
        return {
            (file if typed.is_absolute() else Path(os.path.relpath(file, self.path.parent))).as_posix(): file
            for file in sorted(files)
        }
