import pytest

from meshbench import InvalidError, Mesh, NotFoundError, coverage

HILL = Mesh().repeater("Hill", lat=56.2, lon=-3.1)


def test_a_map_is_written_and_answers_for_places(tmp_path):
    steps = []
    made = coverage.make_map(
        HILL,
        tmp_path / "map.png",
        nodes="Hill",
        cell_m=500,
        places=[(56.21, -3.1), (10, 10)],
        progress=lambda *step: steps.append(step),
    )
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")
    assert [(place.chance, place.HasField("margin_db")) for place in made.places] == [(1, True), (0, False)]
    assert (steps[0], steps[-1]) == ((0, 2), (2, 2))
    assert 0 < coverage.make_map(HILL, cell_m=500, handheld={"tx_power_dbm": 0}).covered_km2 < made.covered_km2 / 2


def test_what_cannot_be_mapped_is_an_error():
    with pytest.raises(InvalidError, match="must end in"):
        coverage.make_map(HILL, "map.jpg")
    with pytest.raises(NotFoundError, match="terrain pull"):
        coverage.make_map(HILL, pulled_terrain=True)
    with pytest.raises(InvalidError, match="has no positions"):
        coverage.pull_terrain("pair")
