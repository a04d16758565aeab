package driver_test

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/driver"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var otherRadio = &pb.Radio{FreqMhz: 869.525, BandwidthKhz: 250, SpreadingFactor: 9, CodingRate: 7}

func everyRole() []*pb.Node {
	return []*pb.Node{companion("Alice"), repeater("Hill"), room("Hall"), sensor("Probe")}
}

func (s *station) expectRadio(want *pb.Radio) {
	s.Helper()
	radio := driver.Protocol.Radio(&pb.Node{Radio: want})
	if got := s.place.Radio(); !got.Hears(radio) || got.CR != radio.CR {
		s.Errorf("%s is on %v, want %v", s.spec.GetName(), got, radio)
	}
}

func (s *station) expectPower(want float64) {
	s.Helper()
	if got := s.place.Power(); float64(got) != want {
		s.Errorf("%s sends with %v dBm, want %v", s.spec.GetName(), got, want)
	}
}

func TestEveryRoleHasItsSettingsAndKeepsThemAcrossARestart(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		fixture := everyRole()
		for _, n := range fixture {
			n.Radio, n.TxPowerDbm, n.Lat, n.Lon = otherRadio, new(14.0), new(56.25), new(-3.5)
			n.Scope, n.Regions, n.FloodMaxAdvert, n.AdminPassword = "#sco", []string{"scotland", "#fif"}, new(uint32(3)), "secret"
		}
		b := newBench(t, native, fixture...)
		for range 2 {
			for _, s := range b.stations {
				id, _ := wire.NodeIdentity(seed, s.spec.GetName(), "")
				s.expect("get name", "> "+s.spec.GetName())
				s.expect("get public.key", "> "+strings.ToUpper(id.Public.String()))
				s.expectRadio(otherRadio)
				s.expectPower(14)
				if s.key() != id.Public || !strings.HasPrefix(s.Version(), "v1.") {
					t.Errorf("%s has key %v and version %q", s.spec.GetName(), s.key(), s.Version())
				}
			}
			hill := b.stations[1]
			hill.expect("get lat", "> 56.25")
			hill.expect("get flood.max.advert", "> 3")
			hill.expect("region", "*^ F\n scotland F\n fif F\n sco F")
			hill.expect("region default", "default scope is sco")
			hill.expect("clock", "00:00 - 1/9/2026 UTC")
			b.stations[2].expect("get repeat", "> off")
			if scope := wire.ParseScope(b.stations[0].command(wire.CmdGetDefaultFloodScope.Frame())); scope.Key != wire.RegionKeyOf("sco") {
				t.Errorf("the companion's scope is %+v", scope)
			}
			for _, s := range b.stations {
				s.cycle()
			}
		}
		if b.run(10 * time.Minute); len(b.air) > 0 {
			t.Errorf("a mesh that was told nothing sent %+v", b.air)
		}
	})
}

func TestNodesStartWithNothingCountedAndTheWorldsTime(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		b := newBench(t, native, everyRole()...)
		b.stations[0].expect("clock", "2026-09-01T00:00:00Z")
		for _, s := range b.stations[1:3] {
			if stats := s.ask("stats-packets"); !strings.Contains(stats, `"recv":0,"sent":0`) {
				t.Errorf("%s starts with %s", s.spec.GetName(), stats)
			}
		}
	})
}

func TestNodesHaveNotAllBeenOnForTheSameTime(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		var fixture []*pb.Node
		for i := range 12 {
			fixture = append(fixture, repeater(fmt.Sprint("Hill ", i)))
		}
		b, uptimes := newBench(t, native, fixture...), map[int]bool{}
		for _, s := range b.stations {
			var stats struct {
				Uptime int `json:"uptime_secs"`
			}
			b.must(json.Unmarshal([]byte(s.ask("stats-core")), &stats))
			uptimes[stats.Uptime] = true
		}
		if len(uptimes) < 2 {
			t.Errorf("every node has been on for %v s", uptimes)
		}
	})
}

func TestNodesDrawDifferentRandomNumbersAfterEveryBoot(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		fixture := []*pb.Node{repeater("A"), repeater("B"), room("C"), room("D"), sensor("E"), sensor("F")}
		for i, n := range fixture {
			n.Commands, n.Radio = []string{"set repeat on"}, &pb.Radio{FreqMhz: 860 + float64(i)}
		}
		b := newBench(t, native, fixture...)
		for boot := range 2 {
			var delays []string
			for _, s := range b.stations {
				var waits []time.Duration
				for i := range 6 {
					start, before := b.Now(), len(b.air)
					host{s}.Deliver(wire.Packet{Route: wire.RouteFlood, Type: wire.TypeAck, Payload: []byte{1, 2, byte(boot), byte(i)}}.Encode())
					b.until("a relay", func() bool { return len(b.air) > before })
					waits = append(waits, (b.Now() - start).Round(40*time.Millisecond))
					b.run(time.Second)
				}
				delays = append(delays, fmt.Sprint(waits))
				s.cycle()
			}
			if slices.Sort(delays); len(slices.Compact(slices.Clone(delays))) < len(delays) {
				t.Errorf("two nodes waited alike after boot %d: %v", boot, delays)
			}
		}
	})
}

func TestAnyNameWorks(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		long := "Harbour/📡 [north], a: b? " + strings.Repeat("é", 10)
		b := newBench(t, native, companion(long+"1"), repeater("a  -> b\rerase\n\"*"), companion(long+"2"))
		first, hill, second := b.stations[0], b.stations[1], b.stations[2]
		first.expect("get name", "> Harbour/📡 _north__ a_ b_ é")
		hill.cycle()
		hill.expect("get name", "> a  -> b_erase_\"_")
		if m := second.receive(first.send(nodes.Outgoing{Text: "a: b"})); m.From != long+"1" || m.Text != "a: b" {
			t.Errorf("got %+v", m)
		}
		second.expect("msg "+long+"1 and back", "OK")
		if m := first.receive(second.sent[0].Key); m.From != long+"2" || m.Text != "and back" {
			t.Errorf("got %+v", m)
		}
	})
}

// contacts returns the nodes of the bench that the companion knows.
func (s *station) contacts() (names []string) {
	for _, peer := range s.stations {
		key := peer.key()
		if reply := s.command(wire.CmdGetContactByKey.Frame(key[:])); wire.Code(reply[0]) == wire.RespContact {
			names = append(names, peer.spec.GetName())
		}
	}
	return names
}

func TestContactsAreTheOnesNamedAndOutlastAPowerCutAtTimeZero(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		fixture := append(everyRole(), companion("Bob"), companion("Carol"))
		fixture[4].Contacts, fixture[5].Contacts = []string{"Probe", "Alice"}, []string{"none"}
		b := newBench(t, native, fixture...)
		for i, want := range map[int][]string{0: {"Hill", "Hall", "Bob", "Carol"}, 4: {"Alice", "Probe"}, 5: nil} {
			b.stations[i].cycle()
			if got := b.stations[i].contacts(); !slices.Equal(got, want) {
				t.Errorf("%s knows %q, want %q", fixture[i].GetName(), got, want)
			}
		}
	})
}

func TestDefaultContactsAreTheNearestWithRoomLeft(t *testing.T) {
	for _, placed := range []bool{true, false} {
		random := engine.Stream(1, "test", "")
		fixture := []*pb.Node{companion("Me"), companion("Far")}
		for _, i := range random.Perm(300) {
			n := repeater(fmt.Sprint(i))
			if !placed {
				n.Name = fmt.Sprint(len(fixture) - 2)
			} else if n.Lat, n.Lon = new(float64(i+1)/1000), new(180.0); i%2 == 0 {
				n.Lat, n.Lon = new(0.0), new(-180+float64(i+1)/1000)
			}
			fixture = append(fixture, n)
		}
		if placed {
			fixture[0].Lat, fixture[0].Lon, fixture[1].Lat, fixture[1].Lon = new(0.0), new(180.0), new(50.0), new(0.0)
		}
		var got, want []string
		for line := range strings.Lines(newBench(t, false, fixture...).stations[0].ask("contacts")) {
			got = append(got, strings.Fields(line)[3])
		}
		for i := range 74 {
			want = append(want, fmt.Sprint(i))
		}
		if want = append(want, "Far"); !placed {
			want = append([]string{"Far"}, want[:74]...)
		}
		if !slices.Equal(got, want) {
			t.Errorf("placed %v: got %q, want %q", placed, got, want)
		}
	}
}

func TestTheFixturesCommandsRunAndThoseThatSendWaitForTheAir(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		alice, hill := companion("Alice"), repeater("Hill")
		alice.Commands = []string{"public I am up"}
		hill.Commands = []string{"set txdelay 1", "advert", "set radio 869.525,250,9,7", "reboot", "set tx 5"}
		b := newBench(t, native, alice, hill)
		b.run(5 * time.Second)
		b.stations[1].expect("get txdelay", "> 1.0")
		b.stations[1].expectRadio(otherRadio)
		b.stations[1].expectPower(5)
		if len(b.air) != 2 || b.air[0].Text != "I am up" || b.air[1].Type != "advert" {
			t.Errorf("on the air: %+v", b.air)
		}

		hill.Commands = []string{"set txdelay 9"}
		s := unstarted(t, native, nil, []*pb.Node{hill}).stations[0]
		if err := s.powerOn(nodes.Boot{Provision: true}); !errors.Is(err, apierr.Invalid) || !strings.Contains(err.Error(), "must be 0-2") {
			t.Errorf("a refused command gave %v", err)
		}
	})
}

func TestAnEditTakesEffectOnKeptStateAndTheAppsChangesStay(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		alice, hill := companion("Alice"), repeater("Hill")
		alice.Channels, alice.Scope = []*pb.Channel{{Name: "#old"}, {Name: "#stays"}}, "sco"
		hill.Regions, hill.Scope, hill.FloodMaxAdvert = []string{"sco", "fif"}, "fif", new(uint32(2))
		hill.Commands = []string{"set flood.max 5", "set rxdelay 2", "region denyf *", "region save", "set tx 9"}
		b := newBench(t, native, alice, hill, companion("Bob"))
		app := b.stations[0]
		app.command(wire.CmdSetAdvertName.Frame([]byte("Renamed")))
		app.command(wire.Channel{Slot: 3, Name: "Mine", Key: wire.ChannelKey{1}}.Encode(byte(wire.CmdSetChannel)))
		app.command(wire.ParamsOf(driver.Protocol.Radio(&pb.Node{Radio: otherRadio})).Append(wire.CmdSetRadioParams.Frame()))
		b.stations[1].ask("set rxdelay 3")
		b.stations[1].ask("set name Mine")

		alice, hill = companion("Alice"), repeater("Hill")
		alice.Channels, alice.TxPowerDbm, alice.Contacts = []*pb.Channel{{Name: "#new"}, {Name: "#newer"}, {Name: "#stays"}}, new(10.0), []string{"Bob"}
		hill.Regions, hill.Commands, hill.TxPowerDbm = []string{"sco"}, []string{"set rxdelay 2"}, new(12.0)
		hill.PrivateKey = strings.Repeat("01", 32)
		for range 2 {
			b = b.resumed(alice, hill, companion("Bob"))
			app, relay := b.stations[0], b.stations[1]
			app.expect("get name", "> Renamed")
			app.expect("channels", "0  Public\n1  #new\n2  #newer\n3  Mine\n4  #stays")
			app.expectRadio(otherRadio)
			app.expectPower(10)
			if got, scope := app.contacts(), app.command(wire.CmdGetDefaultFloodScope.Frame()); !slices.Equal(got, []string{"Bob"}) || len(scope) > 1 {
				t.Errorf("Alice knows %q, and has the scope %q", got, scope)
			}
			relay.cycle()
			relay.expect("get name", "> Mine")
			relay.expect("get rxdelay", "> 3.0")
			relay.expect("get flood.max", "> 64")
			relay.expect("get flood.max.advert", "> 8")
			relay.expect("region", "*^ F\n sco F")
			relay.expectPower(12)
			if id, _ := wire.NodeIdentity(0, "", hill.GetPrivateKey()); relay.key() != id.Public {
				t.Errorf("Hill has the key %v", relay.key())
			}
		}
	})
}

func TestKeptStateOfAnotherVersionIsRefused(t *testing.T) {
	s := unstarted(t, false, nil, []*pb.Node{repeater("Hill")}).stations[0]
	if err := s.powerOn(nodes.Boot{Provision: true, Kept: []byte(`{"version":3}`)}); err == nil || !strings.Contains(err.Error(), "--fresh") {
		t.Errorf("got %v", err)
	}
}

func TestAdvertsAndLoginsWorkAfterAClockSyncAndARestart(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		fixture := []*pb.Node{companion("Bob"), companion("Alice"), repeater("Hill")}
		b := newBench(t, native, fixture...)
		tomorrow := uint32(epoch.Add(24 * time.Hour).Unix())
		b.stations[1].command(binary.LittleEndian.AppendUint32(wire.CmdSetDeviceTime.Frame(), tomorrow))
		b.stations[2].ask(fmt.Sprint("time ", tomorrow))
		for round := range 3 {
			bob, alice, hill := b.stations[0], b.stations[1], b.stations[2]
			alice.expect("login Hill password", "OK - logged in as admin")
			for sender, hearer := range map[*station]*station{alice: bob, hill: alice} {
				b.run(5 * time.Second)
				hearer.Serve()
				hearer.frames()
				sender.ask("advert")
				b.run(10 * time.Second)
				if !slices.ContainsFunc(hearer.frames(), func(f []byte) bool { return wire.Code(f[0]) == wire.PushAdvert }) {
					t.Errorf("round %d: the advert of %s was ignored", round, sender.spec.GetName())
				}
			}
			if round == 0 {
				alice.cycle()
				hill.cycle()
			} else {
				b = b.resumed(fixture...)
			}
		}
	})
}

func TestCheckNamesWhatMeshCoreCannotHonour(t *testing.T) {
	for want, n := range map[string]*pb.Node{
		"freq_mhz":         {Radio: &pb.Radio{FreqMhz: 2400}},
		"bandwidth_khz":    {Radio: &pb.Radio{BandwidthKhz: 100}},
		"coding_rate":      {Radio: &pb.Radio{CodingRate: 1}},
		"tx_power_dbm":     {TxPowerDbm: new(27.0)},
		`region "a b"`:     {Regions: []string{"a b"}},
		`region "$x"`:      {Scope: "$x"},
		"has no key":       {Channels: []*pb.Channel{{Name: "ops"}}},
		"16 bytes":         {Channels: []*pb.Channel{{Name: "ops", Key: "abcd"}}},
		"private_key":      {PrivateKey: "xyz"},
		"admin_password":   {AdminPassword: "sixteen letters!"},
		"guest_password":   {GuestPassword: "a\rerase"},
		"one line":         {Commands: []string{"advert\rreboot"}},
		`mean "floodadv"`:  {Commands: []string{"floodadvv"}},
		"flood_max_advert": {FloodMaxAdvert: new(uint32(65))},
	} {
		n.Role = pb.Role_ROLE_COMPANION
		if err := driver.Protocol.Check(n); !errors.Is(err, apierr.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

// BenchmarkStart reports the time to start one node, a fifth of them companions. It should not grow with the mesh.
func BenchmarkStart(b *testing.B) {
	for _, c := range []struct {
		native bool
		size   int
	}{{false, 1000}, {false, 10000}, {true, 4}, {true, 56}} {
		b.Run(fmt.Sprintf("native=%v/%d", c.native, c.size), func(b *testing.B) {
			random := engine.Stream(1, "test", "")
			fixture := make([]*pb.Node, c.size)
			for i := range fixture {
				if fixture[i] = repeater(fmt.Sprint("Node ", i)); i%5 == 0 || i == 3 {
					fixture[i].Role = pb.Role_ROLE_COMPANION
				}
				fixture[i].Lat, fixture[i].Lon, fixture[i].Scope, fixture[i].Radio = new(random.Float64()), new(random.Float64()), "sco", &pb.Radio{CodingRate: 8}
			}
			newBench(b, c.native, companion("probed"), repeater("first"))
			for b.Loop() {
				for _, s := range newBench(b, c.native, fixture...).stations {
					s.place.PowerOff()
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*c.size), "us/node")
		})
	}
}

func TestAnAppCanSyncTheClockAgainAfterARestart(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		b := newBench(t, native, companion("Alice"), repeater("Hill"))
		alice := b.stations[0]
		for round := range 8 {
			b.run(time.Duration(round) * 370 * time.Millisecond)
			wall := host{alice}.Date().Add(2600 * time.Millisecond)
			if reply := alice.command(binary.LittleEndian.AppendUint32(wire.CmdSetDeviceTime.Frame(), uint32(wall.Unix()))); wire.Code(reply[0]) != wire.RespOK {
				t.Errorf("round %d: a sync to %v was refused at %s", round, wall, alice.ask("clock"))
			}
			alice.expect("login Hill password", "OK - logged in as admin")
			b.run(2 * time.Second)
			alice.cycle()
		}
	})
}
