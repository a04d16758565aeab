import pytest

from meshbench import InvalidError, NotFoundError, Workbench, fixtures

MESH = "nodes:\r\n  - {name: Åse, role: companion}\r\n  - {name: Bob, role: companion}\r\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_opens_as_people_save_it(tmp_path, encoding):
    path = tmp_path / "mesh.yaml"
    path.write_bytes(MESH.encode(encoding))
    with Workbench.headless(path, firmware="builtin") as wb:
        assert [node.name for node in wb.nodes.states()] == ["Åse", "Bob"]


def test_a_check_lists_each_mistake_with_its_line(tmp_path):
    path = tmp_path / "mesh.yaml"
    path.write_text(MESH + "  - {name: C, role: rooom}\nseeed: 1\n", encoding="utf-16", newline="")
    assert [mistake.line for mistake in fixtures.check(path).mistakes] == [4, 5]
    with pytest.raises(InvalidError, match=r"mesh\.yaml:4: "):
        fixtures.read(path)
    with pytest.raises(NotFoundError, match='did you mean "line"'):
        fixtures.check("lin")


def test_a_generated_mesh_runs():
    mesh = fixtures.generate("grid", 11, flood_every=0)
    assert "traffic" not in mesh
    with Workbench.headless(mesh, firmware="builtin") as wb:
        assert wb.describe().nodes == 11


def test_an_import_says_what_it_left_out(tmp_path):
    path = tmp_path / "sites.csv"
    path.write_text("Name;Lat;Lon\nHøj;56,2;-2,9\nParis;48,9;2,3\n", encoding="utf-16")
    imported = fixtures.import_nodes(path, near="56,-3", radius="50km", role="room")
    assert imported.fixture["nodes"] == [{"name": "Høj", "role": "room", "lat": 56.2, "lon": -2.9}]
    assert [(remark.line, remark.left_out) for remark in imported.remarks] == [(3, True)]


def test_an_import_looks_for_the_regions_that_it_is_given(tmp_path):
    path = tmp_path / "capture.json"
    path.write_text('{"origin": "Roof", "raw": "1500' + "11" * 35 + '"}')
    with pytest.raises(InvalidError, match="no such"):
        fixtures.import_nodes(path, regions=["fife", "no such!"])


def test_a_calibration_finds_the_exponent(tmp_path):
    path = tmp_path / "walk.csv"
    path.write_text("distance_km,rssi\n" + "".join(f"{10 ** (i / 20)},{-70 - 1.5 * i}\n" for i in range(20)))
    calibrated = fixtures.calibrate({"nodes": [{"name": "Base", "role": "repeater"}]}, path)
    assert calibrated.fixture["air"]["fit"]["exponent"] == pytest.approx(3, abs=0.2)
    assert calibrated.report.held_out.rms_db < 1
