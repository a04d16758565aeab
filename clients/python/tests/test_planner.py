import pytest

from meshbench import InvalidError, Mesh, Workbench, planner

HILL = Mesh().repeater("Hill", lat=56.2, lon=-3.1)


def test_the_best_site_gives_a_fixture_that_runs(tmp_path):
    sites = tmp_path / "sites.csv"
    sites.write_text("name,lat,lon\nNext door,56.21,-3.1\nRidge,56.3,-3.1\nToo far,57.2,-3.1\n")
    found = planner.search(HILL, sites=sites)
    assert [plan.sites[0].node.name for plan in found.plans] == ["Ridge", "Next door"]
    with Workbench.headless(planner.fixture_of(found.plans[0]), firmware="builtin") as wb:
        assert [node.name for node in wb.nodes.states()] == ["Hill", "Ridge"]


def test_a_mesh_without_positions_has_weak_points_but_no_sites():
    assert [(point.node, point.names) for point in planner.weak_points("line")] == [
        ("East Hill", ["Alice"]),
        ("West Hill", ["Bob"]),
    ]
    with pytest.raises(InvalidError, match="has no positions"):
        planner.search("line")
