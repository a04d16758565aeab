"""Maps where a handheld can use a mesh, and downloads terrain, without a session.

Each call runs in a daemon of its own, unless `address` or MESHBENCH_ADDR names one.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from meshbench._connection import SyncChannel
from meshbench._session import connect
from meshbench.errors import InvalidError
from meshbench.v1 import coverage_pb2 as pb
from meshbench.v1.coverage_pb2_grpc import CoverageStub
from meshbench.v1.fixtures_pb2 import Ground
from meshbench.values import Fixture, fixture_source

_FORMATS = {
    ".png": pb.MAP_FORMAT_PNG,
    ".tif": pb.MAP_FORMAT_GEOTIFF,
    ".tiff": pb.MAP_FORMAT_GEOTIFF,
    ".kmz": pb.MAP_FORMAT_KMZ,
    ".geojson": pb.MAP_FORMAT_GEOJSON,
    ".json": pb.MAP_FORMAT_GEOJSON,
}


def make_map(
    fixture: Fixture,
    *paths: str | os.PathLike[str],
    nodes: str | Iterable[str] = (),
    pulled_terrain: bool = False,
    radius_km: float | None = None,
    cell_m: float | None = None,
    handheld: Mapping[str, float] | None = None,
    places: Iterable[tuple[float, float]] = (),
    show_count: bool = False,
    progress: Callable[[int, int], object] | None = None,
    address: str | None = None,
) -> pb.CoverageMap:
    """Returns the areas that are covered, and writes the map to each path: .png, .tif, .kmz or .geojson.

    The options are those of `meshctl coverage`. `handheld` has fields of a node, such as `height_m`, and `places` are
    latitudes and longitudes. `progress` gets the steps that are done, and how many there are.
    """
    formats = {Path(path): _format_of(Path(path)) for path in paths}
    spec = pb.CoverageSpec(
        source=fixture_source(fixture),
        ground=Ground(pulled=pulled_terrain),
        nodes=[nodes] if isinstance(nodes, str) else nodes,
        radius_km=radius_km,
        handheld=pb.Handheld(**(handheld or {})),
    )
    request = pb.CoverageMapRequest(
        spec=spec,
        cell_m=cell_m,
        formats=set(formats.values()),
        show_count=show_count,
        places=[pb.CoverageMapRequest.Place(lat=lat, lon=lon) for lat, lon in places],
    )
    with _service(address) as service:
        for step in service.Map(request):
            if progress:
                progress(step.done, step.total)
    files = {file.format: file.data for file in step.map.files}
    for path, kind in formats.items():
        path.write_bytes(files[kind])
    step.map.ClearField("files")
    return step.map


def pull_terrain(fixture: Fixture, *, radius_km: float | None = None, address: str | None = None) -> str:
    """Downloads the tiles that a fixture needs into the daemon's home, and returns their directory there."""
    request = pb.PullTerrainRequest(source=fixture_source(fixture), radius_km=radius_km)
    with _service(address) as service:
        *_, last = service.PullTerrain(request)
    return last.dir


def _format_of(path: Path) -> pb.MapFormat.ValueType:
    if path.suffix.lower() not in _FORMATS:
        raise InvalidError(f"{path} must end in .png, .tif, .kmz or .geojson, to say what to write")
    return _FORMATS[path.suffix.lower()]


@contextmanager
def _service(address: str | None) -> Iterator[CoverageStub]:
    with ExitStack() as resources:
        yield CoverageStub(SyncChannel.of(connect(address, resources)))
