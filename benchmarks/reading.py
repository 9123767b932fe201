"""Reading a table and writing it back with its clusters, against pandas' `read_csv` and `to_csv`.

python benchmarks/reading.py [--rows 1000000]

pandas is told the dialect, and does not look for titles, totals, codes or kinds of column. It writes the same
text cells as kmlab. The last line printed is JSON.
"""

import argparse
import io
import json
import time

import numpy as np
import pandas as pd

from kmlab.tables import labelled_file, read_table


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return round(time.perf_counter() - start, 2), result


def compare(name, shape, dialect):
    rng = np.random.default_rng(0)
    content = pd.DataFrame(rng.normal(0, 50, shape).round(3)).add_prefix("x").to_csv(**dialect).encode()
    labels = rng.integers(3, size=shape[0])
    names = pd.Categorical.from_codes(labels, ["High x0, low x1", "Low x0", "Typical"])
    added = pd.DataFrame({"cluster": labels, "cluster_name": names})
    found = {"table": name}
    found["read"], table = seconds(read_table, io.BytesIO(content))
    found["pandas reads"], _ = seconds(pd.read_csv, io.BytesIO(content), **dialect)
    found["write"], _ = seconds(labelled_file, table, added)
    found["pandas writes"], _ = seconds(table.cells.join(added).to_csv, index=False, **dialect)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    results = [
        compare("300 x 10", (300, 10), {}),
        compare(f"{rows:,} x 10", (rows, 10), {}),
        compare(f"{rows // 10:,} x 10, decimal commas", (rows // 10, 10), {"sep": ";", "decimal": ","}),
        compare("64 x 6,830", (64, 6830), {}),
    ]
    print(pd.DataFrame(results).to_string(index=False))
    print(json.dumps(results))


if __name__ == "__main__":
    main()
