import pytest

from meshbench import InconclusiveError, InvalidError, TimedOutError, arrived


@pytest.mark.mesh("pair")
def test_a_message_meets_one_wait_only(mesh):
    alice, bob = mesh.nodes["Alice"], mesh.nodes["Bob"]
    first = alice.send("Pong!", to="Bob")
    assert bob.wait_for("Pong!").id == first
    with pytest.raises(TimedOutError, match="met an earlier wait"):
        bob.wait_for("Pong!")
    second = alice.send("Pong!", to="Bob")
    mesh.advance("20s")
    assert [m.id for m in bob.messages("Pong!")] == [first, second]
    assert bob.wait_for("Pong!").id == second


@pytest.mark.mesh("pair")
def test_a_check_that_tested_nothing_is_inconclusive_unless_another_failed(mesh):
    quiet = {"duty_below": {"percent": 1}}
    with pytest.raises(InconclusiveError, match="nothing was sent"):
        mesh.check(quiet)
    with pytest.raises(AssertionError) as failure:
        mesh.check(quiet, arrived("hello"))
    assert failure.type is AssertionError


@pytest.mark.mesh("pair")
def test_a_coroutine_does_not_pass_for_a_condition_that_holds(mesh):
    async def never():
        return False

    with pytest.raises(InvalidError, match="coroutine"):
        mesh.run_until(never)


def test_a_fault_that_could_not_be_caused_or_never_came_fails_the_test(pytester):
    nodes = "nodes: [{name: R, role: repeater}]\n"
    pytester.makefile(
        ".yaml", broken=nodes + "faults: [{kind: backlog, node: R}]", late=nodes + "faults: [{kind: reboot, at: 1h}]"
    )
    pytester.makepyfile("""
        import pytest

        @pytest.mark.mesh("broken.yaml")
        def test_broken(mesh):
            mesh.advance(1)

        @pytest.mark.mesh("late.yaml")
        def test_late(mesh):
            mesh.advance(1)

        @pytest.mark.mesh("pair")
        def test_closes(mesh):
            mesh.close()
    """)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(failed=2, passed=1)
    result.stdout.fnmatch_lines(["*backlog-1 takes effect: it could not be caused*"])
    result.stdout.fnmatch_lines(["inconclusive: fault reboot-1 *: it never came*", "*take it out of this test's*"])
