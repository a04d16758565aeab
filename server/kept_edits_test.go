package server_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// edit sets one field of a node at random.
type edit func(t *rapid.T, n *pb.Node)

func oneOf[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "value") }

func someOf[T comparable](t *rapid.T, values ...T) []T {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(values), 0, min(len(values), 5), rapid.ID).Draw(t, "values")
}

// editLines takes out, adds and reorders lines, so that most of a node's `commands` outlast an edit.
func editLines(t *rapid.T, n *pb.Node, lines ...string) {
	n.Commands = slices.DeleteFunc(n.Commands, func(string) bool { return oneOf(t, false, false, true) })
	for _, line := range someOf(t, lines...) {
		n.Commands = slices.Insert(n.Commands, rapid.IntRange(0, len(n.Commands)).Draw(t, "place"), line)
	}
}

var commonEdits = []edit{
	func(t *rapid.T, n *pb.Node) { n.TxPowerDbm = oneOf(t, nil, new(5.0), new(14.0)) },
	func(t *rapid.T, n *pb.Node) { n.Radio = &pb.Radio{SpreadingFactor: oneOf[uint32](t, 0, 9, 10)} },
	func(t *rapid.T, n *pb.Node) {
		if n.Lat, n.Lon = oneOf(t, nil, new(56.25), new(56.5)), new(-3.5); n.Lat == nil {
			n.Lon = nil
		}
	},
}

func editChannels(t *rapid.T, n *pb.Node) {
	n.Channels = nil
	for _, name := range someOf(t, "#a", "#b", "#c") {
		n.Channels = append(n.Channels, &pb.Channel{Name: name, Key: oneOf(t, "", "", strings.Repeat("5a", 16))})
	}
}

func editCompanion(t *rapid.T, n *pb.Node) {
	editChannels(t, n)
	n.Contacts = someOf(t, "Hill", "Hall", "Probe")
	n.Scope = oneOf(t, "", "a", "b")
	editLines(t, n, "scope c", "set path.hash.mode 1", "set path.hash.mode 2", "set tx 9",
		"set radio 869.5,250,11,5", "set multi.acks 1", "set multi.acks 0", "set autoadd none", "set autoadd room",
		"set autoadd.overwrite on", "join #a", "join #d")
}

func editKey(t *rapid.T, n *pb.Node) { n.KeyPrefix = oneOf(t, "", "7a", "3c5") }

func editRegions(t *rapid.T, n *pb.Node) {
	if n.Role == pb.Role_ROLE_COMPANION {
		editCompanion(t, n)
	} else {
		n.Regions, n.Scope = someOf(t, "a", "b", "c"), oneOf(t, "", "a", "b")
	}
}

func editConsole(t *rapid.T, n *pb.Node) {
	if n.Role == pb.Role_ROLE_COMPANION {
		editCompanion(t, n)
		return
	}
	n.FloodMaxAdvert, n.GuestPassword = oneOf(t, nil, new(uint32(2))), oneOf(t, "", "guest")
	lines := []string{
		"set tx 9", "set txdelay 1", "set txdelay 1.5", "set af 2", "set dutycycle 25", "set freq 869.5",
		"set name Other", "set radio 869.5,250,11,5", "set lat 1.5", "set flood.max.advert 5",
		"set guest.password own", "set owner.info me",
		"set repeat off", "set repeat on", "set advert.interval 120", "set prv.key " + otherKey,
		"setperm " + strings.Repeat("AB", 32) + " 3",
	}
	if n.Role == pb.Role_ROLE_REPEATER {
		lines = append(lines, "region put d", "region def a e", "region denyf *", "region default c",
			"set loop.detect strict")
	}
	editLines(t, n, lines...)
}

var otherKey = fmt.Sprintf("%X", wire.IdentityFromSeed([32]byte{9}).Private)

// meshCoreSettings reads every setting that the edits touch, as it is and again after a power cut.
func (m mesh) meshCoreSettings() (settings []string) {
	app := m.attach("Alice")
	m.advance(time.Second) // for its commands
	for _, cut := range []bool{false, true} {
		for _, name := range []string{"Alice", "Hill", "Hall", "Probe"} {
			if cut {
				m.call("bench.power", `{"state":"cycle","node":"`+name+`"}`)
			}
		}
		self := app.Self()
		settings = append(settings, fmt.Sprint(self.Name, self.Position, self.Power, self.Radio, self.Key),
			m.ask("Alice", "get multi.acks"), m.ask("Alice", "get autoadd"), m.ask("Alice", "get autoadd.overwrite"),
			m.ask("Alice", "channels"), fmt.Sprintf("%x", app.Ask(wire.CmdGetDefaultFloodScope)),
			fmt.Sprintf("%x", app.Ask(wire.CmdDeviceQuery, []byte{3})))
		for slot := range byte(5) {
			settings = append(settings, fmt.Sprintf("%x", app.Ask(wire.CmdGetChannel, []byte{slot})))
		}
		contacts, _ := contactsOf(app)
		for _, name := range []string{"Hill", "Hall", "Probe"} {
			settings = append(settings, fmt.Sprint(name, contacts[name].Key, contacts[name].Position),
				name+" "+m.ask(name, "get acl"))
			for setting := range strings.FieldsSeq(`name tx lat lon txdelay af flood.max.advert guest.password owner.info
				repeat advert.interval public.key`) {
				settings = append(settings, fmt.Sprint(name, " ", setting, " ", m.ask(name, "get "+setting)))
			}
			// Some builds keep the frequency to two decimals.
			radio := m.state(name).GetRadio()
			settings = append(settings, fmt.Sprintf("%s is on %.2f MHz, %g kHz, SF%d",
				name, radio.GetFreqMhz(), radio.GetBandwidthKhz(), radio.GetSpreadingFactor()))
		}
		for _, line := range []string{
			"get loop.detect", "region default", "region get *",
			"region get a", "region get b", "region get c", "region get d", "region get e",
		} {
			settings = append(settings, line+" "+m.ask("Hill", line))
		}
	}
	return settings
}

// checkEdits edits a fixture again and again on kept state, and compares the settings with those of a fresh start.
func checkEdits(
	t *testing.T, f *pb.Fixture, edits []edit, rounds int, read func(mesh) []string, options ...meshbench.Option,
) {
	daemon := newDaemon(t)
	settings := func(f *pb.Fixture, more ...meshbench.Option) []string {
		m := openIn(t, daemon, slices.Concat(options, more, []meshbench.Option{meshbench.Definition(f)})...)
		defer m.Close()
		return read(m)
	}
	for round := range rounds {
		before := f
		f = rapid.Custom(func(t *rapid.T) *pb.Fixture {
			edited := proto.CloneOf(before)
			for _, n := range edited.Nodes {
				for _, edit := range edits {
					if rapid.Bool().Draw(t, "edited") {
						edit(t, n)
					}
				}
				n.Commands = slices.DeleteFunc(n.Commands, func(line string) bool { // it must know a favourite
					name, favours := strings.CutPrefix(line, "favorite ")
					return favours && len(n.Contacts) > 0 && !slices.Contains(n.Contacts, name)
				})
			}
			return edited
		}).Example(round)
		got, want := settings(f, keepState), settings(f)
		for i := range want {
			if got[i] != want[i] {
				t.Fatalf("edit %d gave %q, and a fresh start %q\nfrom %v\nto   %v", round, got[i], want[i], before, f)
			}
		}
	}
}

// linkedFixture has links, so that its nodes need no positions.
func linkedFixture(protocol string, nodes ...*pb.Node) *pb.Fixture {
	links := []*pb.Link{{From: "Alice", To: "Hill", SnrDb: 5}}
	return &pb.Fixture{Name: "edited", Protocol: protocol, Nodes: nodes, Links: links}
}

func TestAnyEditGivesTheSettingsOfAFreshStart(t *testing.T) {
	t.Parallel()
	eachTable(t, func(t *testing.T, firmware meshbench.Option) {
		f := linkedFixture("meshcore",
			&pb.Node{Name: "Alice", Role: pb.Role_ROLE_COMPANION}, &pb.Node{Name: "Hill", Role: pb.Role_ROLE_REPEATER},
			&pb.Node{Name: "Hall", Role: pb.Role_ROLE_ROOM}, &pb.Node{Name: "Probe", Role: pb.Role_ROLE_SENSOR})
		edits := append([]edit{editRegions, editConsole, editKey}, commonEdits...)
		rounds := 4 // each starts a dozen processes
		if strings.HasSuffix(t.Name(), "builtin") {
			rounds = 25
		}
		checkEdits(t, f, edits, rounds, mesh.meshCoreSettings, firmware, meshbench.Speed(100))
	})
}

func TestAnyEditOfAMeshtasticFixtureGivesTheSettingsOfAFreshStart(t *testing.T) {
	t.Parallel()
	names := []string{"Alice", "Hill", "Probe"}
	f := linkedFixture("meshtastic", &pb.Node{Name: "Alice", Role: pb.Role_ROLE_COMPANION},
		&pb.Node{Name: "Hill", Role: pb.Role_ROLE_REPEATER}, &pb.Node{Name: "Probe", Role: pb.Role_ROLE_SENSOR})
	edits := append([]edit{
		editChannels,
		func(t *rapid.T, n *pb.Node) {
			others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == n.Name })
			n.Contacts = someOf(t, others...)
		},
		func(t *rapid.T, n *pb.Node) {
			n.Meshtastic = &pb.MeshtasticSettings{HopLimit: oneOf(t, nil, new(uint32(5))), ShortName: oneOf(t, "", "AB")}
		},
		func(t *rapid.T, n *pb.Node) {
			editLines(t, n, "set lora.hop_limit 6", "set lora.hop_limit 3", "set lora.tx_power 7", "set name Other",
				"set device.rebroadcast_mode local_only", "set device.node_info_broadcast_secs 7200",
				"set device.node_info_broadcast_secs 9000", "set telemetry.device_update_interval 900", "position 1 2",
				"position off", "channel 1 AQ== own", "channel 5 AQ== far", "channel 2 off", "forget Hill",
				"join #d")
		},
	}, commonEdits...)
	edits = append(edits, func(t *rapid.T, n *pb.Node) {
		editLines(t, n, "favorite Probe", "favorite Alice", "unfavorite Probe")
	})
	checkEdits(t, f, edits, 30, func(m mesh) (settings []string) {
		for _, name := range names {
			for _, line := range []string{
				"get owner", "get lora", "get device", "get position", "get telemetry", "channels", "nodes",
			} {
				lines := strings.Split(m.ask(name, line), "\n")
				slices.Sort(lines)
				settings = append(settings, fmt.Sprint(name, " ", line, " ", lines))
			}
		}
		return settings
	})
}
