import re


def test_each_test_has_its_own_session_under_xdist(pytester):
    pytester.makeini("[pytest]\nmesh_fixture = line\n")
    pytester.makepyfile("""
        import pytest

        @pytest.mark.parametrize("n", range(6))
        def test_fresh(mesh, n):
            assert (mesh.now(), mesh.describe().fixture) == (0, "line")
            mesh.advance("1m")
            mesh.check()
            print("session", mesh.id)
    """)
    result = pytester.runpytest_subprocess("-n", "2", "-rP")
    result.assert_outcomes(passed=6)
    assert len(set(re.findall(r"^session (\S+)", result.stdout.str(), re.MULTILINE))) == 6


def test_a_failure_shows_the_seed_and_the_last_packets(pytester):
    pytester.makepyfile("""
        import pytest

        pytestmark = pytest.mark.mesh("line", seed=1)

        @pytest.mark.mesh(seed=41)
        def test_fails(mesh):
            mesh.advance("10s")
            assert False
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["line with seed 41 on builtin firmware*", "*s  West Hill *hello all*heard by 2*"])
    pytester.runpytest_subprocess("--mesh-seed", "5").stdout.fnmatch_lines(["line with seed 5 *"])


def test_a_run_with_no_mesh_does_not_load_the_client(pytester):
    pytester.makepyfile("""
        import sys

        def test_plain():
            assert "meshbench.pytest_plugin" in sys.modules
            assert not {"grpc", "google.protobuf"} & set(sys.modules)

        def test_every_name_loads_when_it_is_used():
            import meshbench
            assert all(getattr(meshbench, name) for name in meshbench.__all__)
    """)
    pytester.runpytest_subprocess().assert_outcomes(passed=2)


def test_a_firmware_directory_that_hides_the_config_is_warned_of(pytester, tmp_path):
    pytester.makeini("[pytest]\nmesh_fixture = line\n")
    pytester.makepyfile("def test_config(pytestconfig): assert pytestconfig.getini('mesh_fixture') == 'line'")
    pytester.runpytest("--mesh-firmware", tmp_path.as_posix()).stdout.fnmatch_lines(["*write --mesh-firmware=*"])
    result = pytester.runpytest(f"--mesh-firmware={tmp_path}")
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("*write --mesh-firmware=*")
