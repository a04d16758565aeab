"""Says where new repeaters should go, and which nodes a mesh cannot lose, without a session.

It goes by link budgets. `meshctl plan` also tries its plans with traffic, as a new repeater can lower delivery.
Each call runs in a daemon of its own, unless `address` or MESHBENCH_ADDR names one.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from meshbench._connection import SyncChannel
from meshbench._session import connect
from meshbench.v1 import planner_pb2 as pb
from meshbench.v1.coverage_pb2 import Handheld
from meshbench.v1.fixtures_pb2 import FIXTURE_FORM_JSON, FixturesImportRequest, Ground
from meshbench.v1.planner_pb2_grpc import PlannerStub
from meshbench.values import Fixture, fixture_source, read_file


def search(
    fixture: Fixture,
    add: int = 1,
    *,
    pulled_terrain: bool = False,
    bbox: str = "",
    near: str = "",
    radius: str = "",
    points: str | os.PathLike[str] | None = None,
    sites: str | os.PathLike[str] | None = None,
    mast_m: float | None = None,
    link_margin_db: float | None = None,
    reach_km: float | None = None,
    plans: int | None = None,
    handheld: Mapping[str, float] | None = None,
    progress: Callable[[int, int], object] | None = None,
    address: str | None = None,
) -> pb.SiteSearch:
    """Returns the `plans` that add the most coverage, the best first. The options are those of `meshctl plan`."""
    request = pb.PlannerSearchRequest(
        source=fixture_source(fixture),
        ground=Ground(pulled=pulled_terrain),
        add=add,
        bbox=bbox,
        near=near,
        radius=radius,
        points=_files(points),
        sites=_files(sites),
        mast_m=mast_m,
        link_margin_db=link_margin_db,
        reach_km=reach_km,
        plans=plans,
        handheld=Handheld(**(handheld or {})),
        form=FIXTURE_FORM_JSON,
    )
    with _service(address) as service:
        for step in service.Search(request):
            if progress:
                progress(step.done, step.total)
    return step.search


def fixture_of(plan: pb.SitePlan) -> dict[str, Any]:
    """Returns the fixture with a plan's repeaters, which `Workbench.headless` takes."""
    fixture: dict[str, Any] = json.loads(plan.fixture.text)
    return fixture


def weak_points(fixture: Fixture, *, pulled_terrain: bool = False, address: str | None = None) -> list[pb.WeakPoint]:
    """Returns the relays whose loss would split the mesh, the worst first."""
    request = pb.PlannerSurveyRequest(source=fixture_source(fixture), ground=Ground(pulled=pulled_terrain), strongest=1)
    with _service(address) as service:
        return list(service.Survey(request).weak_points)


def _files(path: str | os.PathLike[str] | None) -> list[FixturesImportRequest.File]:
    return [] if path is None else [FixturesImportRequest.File(name=os.fspath(path), data=read_file(path))]


@contextmanager
def _service(address: str | None) -> Iterator[PlannerStub]:
    with ExitStack() as resources:
        yield PlannerStub(SyncChannel.of(connect(address, resources)))
