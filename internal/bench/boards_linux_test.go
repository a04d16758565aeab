package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// withImage returns a user who has imported an image as "board", so that no figure includes its probing.
func withImage(b *testing.B, pattern string) user {
	path, u := testenv.Image(b, pattern), newUser(b)
	u.ok(u.meshctl("firmware", "import", path, "--label", "board").Run())
	return u
}

func (u user) save(f *pb.Fixture) string {
	text, err := fixtures.Encode(f, false)
	u.ok(err)
	path := filepath.Join(u.TempDir(), "mesh.yaml")
	u.ok(os.WriteFile(path, text, 0o600))
	return path
}

// boards runs some boards for a span. They hear an advert every 10 s.
func (u user) boards(count int, role pb.Role, span string) run {
	f, err := fixtures.Parse("boards.yaml", []byte(`
nodes: [{name: Talker, role: companion, firmware: builtin}]
traffic: [{from: Talker, command: advert, every: 10s}]
`))
	u.ok(err)
	for i := range count {
		name := fmt.Sprint("Board ", i)
		f.Nodes = append(f.Nodes, &pb.Node{Name: name, Role: role, Firmware: "board"})
		f.Links = append(f.Links, &pb.Link{From: "Talker", To: name, SnrDb: 8})
	}
	return u.test(1, "--fixture", u.save(f), "--for", span)
}

// BenchmarkBoard runs one board beside a built-in node. Its memory is what each of forty more adds to the peak.
func BenchmarkBoard(b *testing.B) {
	for _, image := range []struct {
		name, pattern string
		role          pb.Role
	}{
		{"RAK_4631-repeater", "RAK_4631_repeater-*", pb.Role_ROLE_REPEATER},
		{"Heltec_t114-companion", "Heltec_t114_companion_radio_usb-*", pb.Role_ROLE_COMPANION},
		{"Xiao_nrf52-companion", "Xiao_nrf52_companion_radio_usb-*", pb.Role_ROLE_COMPANION},
		{"1.17.1-repeater", "*1.17.1*repeater*", pb.Role_ROLE_REPEATER},
	} {
		b.Run(image.name, func(b *testing.B) {
			u := withImage(b, image.pattern)
			start, many, r := u.boards(1, image.role, "1ms"), u.boards(41, image.role, "1ms"), u.boards(1, image.role, "1m")
			u.report(start.wall.Seconds(), "s-to-start", start.cpu.Seconds(), "cpu-s-to-start",
				r.GetSimulatedS()/(r.wall-start.wall).Seconds(), "x-real-time",
				r.GetSimulatedS()/(r.cpu-start.cpu).Seconds(), "x-cpu-time", (many.peakMB-start.peakMB)/40, "MB")
		})
	}
}

func BenchmarkServeTheDefaultFixtureFromABoard(b *testing.B) {
	u := withImage(b, "RAK_4631_companion_radio_usb-*")
	f, err := fixtures.Shipped("fife-strict")
	u.ok(err)
	served := slices.IndexFunc(f.GetNodes(), func(n *pb.Node) bool { return n.GetRole() == pb.Role_ROLE_COMPANION })
	f.Nodes[served].Firmware = "board"
	u.watch(u.serve("--fixture", u.save(f)), "30s")
}
