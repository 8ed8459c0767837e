"""Differences between two JSON values, as lines of text."""

from __future__ import annotations

from m2v_gates.typed_json import Json


def differences(old: Json, new: Json) -> list[str]:
    from deepdiff import DeepDiff  # slow to import, and needed only when something changed

    lines = []
    for kind, items in DeepDiff(old, new, view="tree", threshold_to_diff_deeper=0).items():
        for item in items:
            path = ".".join(map(str, item.path(output_format="list")))
            if kind.endswith("_added"):
                lines.append(f"{path}: added {item.t2!r}")
            elif kind.endswith("_removed"):
                lines.append(f"{path}: removed {item.t1!r}")
            else:
                lines.append(f"{path}: {item.t1!r} -> {item.t2!r}")
    return sorted(lines)
