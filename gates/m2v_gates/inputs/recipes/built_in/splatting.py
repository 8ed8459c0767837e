"""Gaussian splatting: points that are projected, binned into tiles of 16 by 16 pixels and drawn."""

from __future__ import annotations

from typing import Final

from m2v_gates.inputs.recipes.interface import (
    DataStyle,
    LaunchPlan,
    PlanValues,
    Search,
    recipe,
    with_threadgroups,
)

_IMAGE: Final[PlanValues] = {"img_size": (27, 14, 1), "tile_bounds": (2, 1, 1), "channels": 3}
_CAMERA: Final[PlanValues] = {
    "viewmat": (1, 0.1, 0, 0.2, -0.1, 1, 0.05, 0.1, 0, -0.05, 1, 1.9, 0, 0, 0, 1),
    "projmat": (0.6, 0, 0, 0.1, 0, 0.7, 0, 0, 0, 0, 1, 1.5, 0, 0, 1, 1.9),
    "intrins": (9, 8, 13.5, 7),
    "clip_thresh": 0.5,
    "glob_scale": 0.25,
}


@recipe("splatting", "num_points means3d viewmat projmat", "num_points means3d degrees_to_use")
def project(search: Search) -> None:
    plan = LaunchPlan((32,), (2,), {**_IMAGE, **_CAMERA, "num_points": 61, "degree": 4})
    for degrees in (4, 0, 1, 2, 3):
        search.keep([plan.given(degrees_to_use=degrees)], new_blocks=True)


@recipe("splatting", "tile_bounds img_size tile_bins")
def rasterize(search: Search) -> None:
    points = [(5 * n % 29 + 0.3, 3 * n % 13 + 0.6, 0.3 + n % 7 / 11) for n in range(23)]
    values: PlanValues = {
        **_IMAGE,
        **dict.fromkeys(("packed_conic", "conics"), (0.05, 0.01, 0.07, 0.2, -0.03, 0.11)),
        **dict.fromkeys(("final_index", "chunk_final_idx"), (22, 8, 17, 5, 20)),
        **{
            "packed_xy_opac": points,
            "xys": [point[:2] for point in points],
            "final_Ts": DataStyle.Small,
        },
        **{"tile_bins": (0, 9, 9, 23), "blockDim": 16, "chunk_size": 6, "K_max": 2},
        "opacities": [point[2] for point in points],
    }
    groups = (2, 1, 2) if "chunk_size" in search.names else (2,)
    search.keep(with_threadgroups(LaunchPlan((16, 16), groups, values), [(16, 16), (8, 8)]))


@recipe("scan", "N input block_totals", "N input output")
def scan_blocks(search: Search) -> None:
    groups = 2 if "block_totals" in search.names else 1
    search.keep([LaunchPlan((1024,), (groups,), {"N": 1501})])
