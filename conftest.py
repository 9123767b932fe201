import os
from pathlib import Path

import pytest
from hypothesis import settings

from kmlab.search.warm_up import warm_up

warm_up()  # or the first notebook would print that it is compiling, which its stored output does not
settings.register_profile("kmlab", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("kmlab")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of third-party data, which the project may not ship."""
    folder = os.environ.get("KMLAB_REFERENCE_DATA")
    if not folder:
        pytest.skip("KMLAB_REFERENCE_DATA is not set")
    return Path(folder).resolve()
