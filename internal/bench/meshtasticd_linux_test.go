package bench

import (
	"path/filepath"
	"testing"

	"github.com/meshbenchd/meshbench/internal/testenv"
)

// withMeshtasticd returns a user who has imported it, so that no figure includes its probing.
func withMeshtasticd(b *testing.B) user {
	program, u := testenv.Meshtasticd(b), newUser(b)
	u.ok(u.meshctl("firmware", "import", program).Run())
	return u
}

func (u user) hundredMeshtasticNodes() string {
	path := filepath.Join(u.TempDir(), "mesh.yaml")
	u.ok(u.meshctl("fixture", "generate", "random", "--protocol", "meshtastic", "--nodes", "100",
		"--flood-every", "1m", "-o", path).Run())
	return path
}

func (u user) startAndRun(fixture, span string) {
	args := []string{"--fixture", fixture, "--firmware", "native", "--for"}
	start, r := u.test(1, append(args, "1ms")...), u.test(1, append(args, span)...)
	u.report(start.wall.Seconds(), "s-to-start", start.cpu.Seconds(), "cpu-s-to-start",
		r.speed(), "x-real-time", r.GetSimulatedS()/r.cpu.Seconds(), "x-cpu-time")
}

func BenchmarkMeshtasticd(b *testing.B) {
	b.Run("town", func(b *testing.B) { withMeshtasticd(b).startAndRun("meshtastic-town", "10m") })
	b.Run("town-served", func(b *testing.B) {
		u := withMeshtasticd(b)
		u.watch(u.serve("--fixture", "meshtastic-town", "--firmware", "native"), "30s")
	})
	b.Run("100", func(b *testing.B) {
		u := withMeshtasticd(b)
		u.startAndRun(u.hundredMeshtasticNodes(), "5m")
	})
	b.Run("100-served", func(b *testing.B) {
		u := withMeshtasticd(b)
		u.watch(u.serve("--fixture", u.hundredMeshtasticNodes(), "--firmware", "native"), "30s")
	})
}
