import re
from pathlib import Path

PAGE = Path(__file__).parents[3] / "docs" / "execution.md"


def test_the_example_adds(real):
    (example,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    names = {"library": real("mlx")}
    exec(example, names)
    assert names["result"].buffers["c"][127] == 254
