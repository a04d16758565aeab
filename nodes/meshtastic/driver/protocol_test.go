package driver_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/driver"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/codec"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func nodeWith(t *testing.T, fields string) *pb.Node {
	n := &pb.Node{}
	if err := codec.Unmarshal([]byte(`{"name":"A",`+fields+`}`), n); err != nil {
		t.Fatal(err)
	}
	return n
}

func TestCheckNamesWhatMeshtasticCannotHonour(t *testing.T) {
	for fields, part := range map[string]string{
		`"role":"room"`:                                           "only MeshCore",
		`"scope":"sco"`:                                           "MeshCore's",
		`"private_key":"abcd"`:                                    "32 bytes",
		`"channels":["Secret"]`:                                   "needs a key",
		`"channels":["#far-too-long"]`:                            "1 to 11 bytes",
		`"commands":["set flood.max"," "]`:                        "no command",
		`"tx_power_dbm":0`:                                        "give 1 or -1",
		`"radio":{"bandwidth_khz":41.7}`:                          "41.7 kHz",
		`"meshtastic":{"preset":"long_fats"}`:                     `did you mean "long_fast"`,
		`"meshtastic":{"hop_limit":8}`:                            "at most 7",
		`"meshtastic":{"short_name":"ALICE"}`:                     "4 bytes",
		`"meshtastic":{"region":"eu_868","preset":"short_turbo"}`: "wider than",
	} {
		wantError(t, driver.Protocol.Check(nodeWith(t, fields)), part)
	}
}

func TestANodeTunesToWhatTheProtocolSaysOfItsFixture(t *testing.T) {
	for fields, radio := range map[string]string{
		`"radio":{}`: "906.875 MHz, 250 kHz, SF11, 4/5, LongFast",
		`"radio":{"freq_mhz":869.525,"spreading_factor":9}`:                                      "869.525 MHz, 250 kHz, SF9, 4/5, MediumFast",
		`"radio":{"freq_mhz":869.618,"bandwidth_khz":62.5,"spreading_factor":8,"coding_rate":8}`: "869.618 MHz, 62.5 kHz, SF8, 4/8, Custom",
		`"radio":{"freq_mhz":869.618},"meshtastic":{"preset":"LongSlow","region":"US"}`:          "905.312 MHz, 125 kHz, SF12, 4/8, LongSlow",
	} {
		n := nodeWith(t, fields)
		r := start(t, "", n).named("A")
		channel, _, _ := strings.Cut(r.do("channels")[2:], ",")
		want(t, fields, fmt.Sprint(r.station.Radio(), ", ", channel), radio)
		want(t, fields, r.station.Radio(), driver.Protocol.Radio(n))
	}
}

func TestFlashOfAnotherVersionStopsTheNodeAndIsLeftAlone(t *testing.T) {
	r := alone(t)
	r.powerOff()
	newer := wire.Marshal(&mt.Settings{Version: 2})
	_ = r.spec.Flash.Write("settings.pb", newer)
	_, err := engine.Boot(r.node)
	wantError(t, err, "not in format 1")
	want(t, "flash", string(r.spec.Flash.(nodes.Memory)["settings.pb"]), string(newer))
}

func TestFramesAreNamedAndTheStrayOneDoesNotParse(t *testing.T) {
	framing := driver.Protocol.Framing(pb.Role_ROLE_COMPANION)
	want(t, "heartbeat", framing.Name(wire.Frame(&mt.ToRadio{Frame: &mt.ToRadio_Heartbeat{}}), true), "heartbeat")
	want(t, "its answer", framing.Name(wire.Frame(wire.Status(0, 16, 0)), false), "queue_status")
	want(t, "text", framing.Name([]byte("boot"), false), "")
	want(t, "the stray frame parses", wire.Unframe(framing.Wrap(framing.Stray(), false), &mt.FromRadio{}), false)
}

// BenchmarkGrid floods a grid of clients, each of which hears those within two places.
func BenchmarkGrid(b *testing.B) {
	for _, side := range []int{5, 20} {
		b.Run(fmt.Sprint(side*side, " nodes"), func(b *testing.B) {
			var specs []*pb.Node
			var links strings.Builder
			for i := range side * side {
				specs = append(specs, client(fmt.Sprint(i)))
				for j := range i {
					if x, y := i%side-j%side, i/side-j/side; x*x+y*y <= 5 {
						fmt.Fprintf(&links, "%d-%d:%d ", i, j, 10-4*(x*x+y*y))
					}
				}
			}
			began := time.Now()
			world := start(b, links.String(), specs...)
			provisioning := time.Since(began)
			for b.Loop() {
				world.run(time.Hour)
				world.air = nil
			}
			b.ReportMetric(provisioning.Seconds()*1000/float64(side*side), "ms/provisioned-node")
			b.ReportMetric(3600*float64(b.N)/b.Elapsed().Seconds(), "x-real-time")
		})
	}
}
