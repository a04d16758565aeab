package model_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/model"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// These tests are of what no native build can show.

var allRoles = []pb.Role{companion, repeater, room, sensor}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestNodesSayThatTheyAreBuiltIn(t *testing.T) {
	info, _ := mc.ParseDeviceInfo(builtinBench(t, specOf(companion, memory())).do(mc.CmdDeviceQuery, []byte{3}))
	expect(t, "version and model", info.Version+" "+info.Model, "v1.17.1-builtin meshbench built-in model")
	expect(t, "ver", builtinBench(t, specOf(room, memory())).ask("ver"), "v1.17.1-builtin (Build: 14 Aug 2026)")
}

func TestNodesReportTheTrueSignal(t *testing.T) {
	c := builtinBench(t, specOf(companion, memory()))
	c.do(mc.CmdDeviceQuery, []byte{3})
	c.signal = signalOf(-117.2, -6.3)
	c.hear(c.groupText(mc.PublicChannelKey, "weak"))
	expect(t, "SNR and RSSI of the reception", []int8{int8(c.frames[0][1]), int8(c.frames[0][2])}, []int8{-25, -117})
	message, _ := mc.ParseIncoming(c.do(mc.CmdSyncNextMessage))
	expect(t, "SNR of the message", message.SNR, -25)
	c.signal = signalOf(-140, 60)
	c.hear(c.groupText(mc.PublicChannelKey, "off the scale"))
	expect(t, "SNR and RSSI beyond the chip's range", []int8{int8(c.frames[0][1]), int8(c.frames[0][2])}, []int8{4 * 12, -127})

	spec := specOf(repeater, memory())
	spec.NoiseFigureDb = new(10.0)
	r := builtinBench(t, spec)
	r.hear(r.login(alice, "password"))
	for i, snr := range []rf.DB{3, 9.25, -4} {
		r.signal = signalOf(-90, snr)
		r.hear(r.advert(crowd[i+1], mc.NodeRepeater, "Neighbour"))
	}
	if stats := r.ask("stats-radio"); !strings.HasPrefix(stats, `{"noise_floor":-107,"last_rssi":-90,"last_snr":-4.00,`) {
		t.Errorf("stats-radio gives %s", stats)
	}
	r.hear(direct(mc.TypeTrace, mc.Trace{Hashes: r.self.Public[:1]}.Encode()))
	expect(t, "SNR added to a trace", int8(r.sent[0].Path.Hashes[0]), -16)
	for order, want := range map[byte][]int8{2: {37, 12, -16}, 3: {-16, 12, 37}} {
		r.hear(r.request(alice, mc.RequestNeighbours, 0, 3, 0, 0, order, 0))
		entries := r.sent[0].plain[8:]
		expect(t, fmt.Sprint("neighbours in order ", order), []int8{int8(entries[4]), int8(entries[9]), int8(entries[14])}, want)
	}
}

func TestAWeakerFloodIsHeldBackForLonger(t *testing.T) {
	b := builtinBench(t, specOf(repeater, memory()))
	b.lines("set rxdelay 10")
	var waits []time.Duration
	for _, snr := range []rf.DB{30, 0, -7} {
		b.signal.SNR = snr
		b.hear(b.groupText(mc.PublicChannelKey, string(filler(100))))
		waits = append(waits, b.sent[0].after)
	}
	if waits[0] != 0 || waits[1] < 50*time.Millisecond || waits[2] <= waits[1] {
		t.Errorf("floods at 30, 0 and -7 dB waited %v", waits)
	}
}

func TestADamagedPacketIsCounted(t *testing.T) {
	b := builtinBench(t, specOf(repeater, memory()))
	b.rig.Node().Detect(b.rig.Now())
	b.rig.Node().Lose(b.rig.Now(), &engine.Packet{})
	if stats := b.ask("stats-packets"); !strings.HasSuffix(stats, `"recv_errors":1}`) {
		t.Errorf("stats-packets gives %s", stats)
	}
}

func TestActivityDetectionHoldsANodeOffBeforeTheChipHasSeenAPreamble(t *testing.T) {
	for setting, want := range map[string]bool{"off": true, "on": false} {
		b := builtinBench(t, specOf(repeater, memory()))
		b.lines("set cad " + setting)
		b.rig.Node().Detect(b.rig.Now())
		b.lines("discover.neighbors")
		expect(t, "sent at once with cad "+setting, b.sentWithin(beat), want)
	}
}

func readingsOf(lpp []byte) (all []string) {
	for _, r := range mc.ParseLPP(lpp) {
		all = append(all, fmt.Sprintf("%d %s %g", r.Channel, r.Name, r.Value))
	}
	return all
}

func TestTelemetryHasTheReadingsOfTheFixtureAndThenOfTheAPI(t *testing.T) {
	start := func(role pb.Role) *bench {
		spec := specOf(role, memory())
		spec.Readings = &pb.Readings{BatteryMv: new(uint32(3750)), TemperatureC: new(-4.5), HumidityPercent: new(61.5)}
		return builtinBench(t, spec)
	}
	ask := func(b *bench, peer *mc.Identity, password string, unwanted byte) []string {
		b.hear(b.login(peer, password), b.request(peer, mc.RequestTelemetry, unwanted))
		return readingsOf(b.sent[0].plain[4:])
	}
	s := start(sensor)
	expect(t, "a sensor", ask(s, alice, "password", 0), []string{"1 voltage_v 3.75", "2 temperature_c -4.5", "2 humidity_percent 61.5"})
	expect(t, "a sensor, asked for the least", ask(s, alice, "password", 0xFE), []string{"1 voltage_v 3.75"})
	s.rig.Node().(nodes.Measurer).SetReadings(&pb.Readings{HumidityPercent: new(140.0), PressureHpa: new(1013.5)})
	s.cycle()
	expect(t, "a sensor after a change and a restart", ask(s, alice, "password", 0),
		[]string{"1 voltage_v 3.75", "2 temperature_c -4.5", "2 humidity_percent 100", "2 pressure_hpa 1013.5"})

	r := start(repeater)
	expect(t, "a repeater's admin", ask(r, alice, "password", 0), []string{"1 voltage_v 3.75", "2 humidity_percent 61.5", "1 temperature_c -4.5"})
	expect(t, "a repeater's guest", ask(r, bob, "", 0), []string{"1 voltage_v 3.75", "1 temperature_c -4.5"})

	c := start(companion)
	expect(t, "a companion's own", readingsOf(c.do(mc.CmdSendTelemetryReq, filler(3))[8:]),
		[]string{"1 voltage_v 3.75", "1 temperature_c -4.5", "2 humidity_percent 61.5"})
	expect(t, "a companion's battery", mc.NewReader(c.do(mc.CmdGetBattAndStorage)[1:]).U16(), 3750)
}

func TestASensorWarnsOfItsBatteryUntilItIsHeardAndOnlyOnce(t *testing.T) {
	b := builtinBench(t, specOf(sensor, memory()))
	b.hear(b.login(alice, "password"))
	b.lines(fmt.Sprintf("setperm %v 1", bob.Public), fmt.Sprintf("setperm %v %d", carol.Public, 0x81))
	battery := func(mv uint32) { b.rig.Node().(nodes.Measurer).SetReadings(&pb.Readings{BatteryMv: &mv}) }
	names := map[*mc.Identity]string{alice: "Alice", bob: "Bob", carol: "Carol"}
	alerts := func() (all []string) {
		for range 180 {
			b.wait(time.Second)
			for _, tx := range b.sent {
				text, _ := mc.ParseText(tx.plain)
				if all = append(all, fmt.Sprint(names[tx.to], " ", text.Attempt, " ", text.Text)); tx.to == alice && text.Attempt == 1 {
					b.hearFor(direct(mc.TypeAck, u32(text.Ack(b.self.Public))).Encode(), 0)
				}
			}
		}
		return all
	}
	battery(3500)
	expect(t, "a low battery", alerts(), []string{"Alice 3 Battery is low"})
	battery(3300)
	const critical = " Battery is critical!"
	expect(t, "a critical one", alerts(), []string{
		"Alice 0" + critical, "Alice 1" + critical, "Carol 1" + critical, "Carol 2" + critical, "Carol 3" + critical,
	})
	battery(4000)
	expect(t, "a charged one", alerts(), nil)
	battery(3500)
	expect(t, "a low one again", alerts(), []string{"Alice 3 Battery is low"})
}

func TestASensorThatSleptHasTheHistoryOfItsBattery(t *testing.T) {
	b := builtinBench(t, specOf(sensor, memory()))
	b.hear(b.login(alice, "password"))
	for _, mv := range []uint32{4000, 3750} {
		b.rig.Node().(nodes.Measurer).SetReadings(&pb.Readings{BatteryMv: &mv})
		b.wait(time.Hour)
	}
	for want, ages := range map[uint16][]byte{375: u32(3000, 0), 400: u32(6600, 4200)} {
		b.hear(b.request(alice, mc.RequestAverages, ages...))
		const figures = 10 // after two dates, the channel and the type
		leastAndMost := b.sent[0].plain[figures : figures+4]
		expect(t, "the least and the most", leastAndMost, slices.Repeat([]byte{byte(want >> 8), byte(want)}, 2))
	}
}

func TestTableSizesAreSetForEachNode(t *testing.T) {
	spec := specOf(companion, memory())
	spec.MaxContacts, spec.MaxQueuedMessages = 350, 256
	b := builtinBench(t, spec)
	info, _ := mc.ParseDeviceInfo(b.do(mc.CmdDeviceQuery, []byte{3}))
	expect(t, "the size that the app is told", info.MaxContacts, 350)
	added := 0
	for mc.Code(b.put(&mc.Contact{Key: mc.PublicKey{1, byte(added), byte(added >> 8)}, Type: mc.NodeCompanion})[0]) == mc.RespOK {
		added++
	}
	expect(t, "contacts", added, 350)
	for range 300 {
		b.hear(b.groupText(mc.PublicChannelKey, "queued"))
	}
	before := len(b.steps)
	b.drain()
	expect(t, "messages", len(b.steps)-before-1, 256)

	for _, n := range []*pb.Node{{Role: companion, MaxContacts: 512}, {Role: companion, MaxQueuedMessages: 1 << 20}} {
		if _, err := model.New(&nodes.Spec{Node: n}); !errors.Is(err, apierr.Invalid) {
			t.Errorf("%v gives %v", n, err)
		}
	}
}

func TestARebootIsAskedOfTheBoardAndNothingRunsUntilThen(t *testing.T) {
	c, reset := builtinBench(t, specOf(companion, memory())), builtinBench(t, specOf(companion, memory()))
	c.do(mc.CmdReboot, []byte("reboot"))
	reset.do(mc.CmdFactoryReset, []byte("reset"))
	reset.wait(time.Second)
	local, remote := builtinBench(t, specOf(room, memory())), builtinBench(t, specOf(repeater, memory()))
	local.lines("reboot")
	remote.hear(remote.login(alice, "password"), remote.text(alice, mc.TextCommand, "01|reboot"))
	expect(t, "the reply to a remote reboot", remote.sent, nil)
	for _, b := range []*bench{c, reset, local, remote} {
		b.write([]byte("<\x01\x00\x05clock\r"))
		expect(t, "output", len(b.frames)+len(b.printed), 0)
		b.hear(b.groupText(mc.PublicChannelKey, "unheard"))
		expect(t, "frames and packets", len(b.frames)+len(b.sent), 0)
		expect(t, "reboots", b.rig.Reboots, 1)
	}
}

func TestPoweroffLastsUntilThePowerIsCycled(t *testing.T) {
	b := builtinBench(t, specOf(repeater, memory()))
	b.lines("poweroff")
	expect(t, "a reply, a radio or a reboot", b.ask("get role") != "" || b.rig.Radio().Valid() || b.rig.Reboots > 0, false)
	b.cycle()
	expect(t, "after a power cut", b.ask("get role"), "> repeater")
}

// counted is a node that counts how often it is woken.
type counted struct {
	engine.Node
	wakes int
}

func (c *counted) Advance(now time.Duration) error {
	c.wakes++
	return c.Node.Advance(now)
}

func TestAnIdleNodeIsNotWoken(t *testing.T) {
	for _, role := range []pb.Role{companion, repeater, room, sensor} {
		spec := specOf(role, memory())
		node := &counted{Node: newBuiltin(t, spec)}
		b := newBench(t, spec, node)
		b.prepare()
		b.hear(b.login(alice, "password"))
		b.wait(time.Minute)
		node.wakes = 0
		b.wait(time.Hour)
		expect(t, fmt.Sprint("wake-ups of a ", nodeType(role), " in an hour"), node.wakes, 0)
	}
}

func TestBlankFlashGetsAnIdentityFromTheSeedAndTheName(t *testing.T) {
	identityOf := func(seed uint64, name string) string {
		spec := &nodes.Spec{Node: &pb.Node{Name: name, Role: repeater}, Seed: seed, Flash: memory()}
		rig, err := engine.Boot(newBuiltin(t, spec))
		must(t, err)
		banner := string(rig.Output)
		must(t, rig.Cycle())
		expect(t, "the banner after a restart", string(rig.Output), banner)
		return banner
	}
	all := []string{identityOf(1, "A"), identityOf(1, "A"), identityOf(2, "A"), identityOf(1, "B")}
	if all[0] != all[1] || len(slices.Compact(slices.Sorted(slices.Values(all)))) != 3 {
		t.Errorf("the identities are %q", all)
	}
}

func TestErasingTheFlashWhileANodeIsOffClearsIt(t *testing.T) {
	for _, flash := range []nodes.Flash{memory(), nodes.Disk(t.TempDir())} {
		b := builtinBench(t, specOf(repeater, flash))
		b.lines("set name Before")
		must(t, flash.Erase())
		b.cycle()
		expect(t, "the name", b.ask("get name"), "> repeater")
	}
}

// The first node is never halted, as when its process is killed.
func TestAnotherNodeTakesUpFlashOnDisk(t *testing.T) {
	spec := specOf(repeater, nodes.Disk(t.TempDir()))
	builtinBench(t, spec).lines("set name Kept", "region default sco")
	b := newBench(t, spec, newBuiltin(t, spec))
	expect(t, "the settings", b.ask("get name")+b.ask("region default"), "> Kept default scope is sco")
}

func TestFlashThatCannotBeReadOrWrittenFailsTheNodeAndIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	spec := specOf(repeater, nodes.Disk(dir))
	b := builtinBench(t, spec)
	for _, file := range []string{"prefs", mc.IdentityFile} {
		path := filepath.Join(dir, file)
		sound, err := os.ReadFile(path)
		must(t, err)
		for _, damaged := range [][]byte{sound[:len(sound)/2], bytes.Replace(sound[:95], []byte(" 1\n"), []byte(" 2\n"), 1)} {
			must(t, os.WriteFile(path, damaged, 0o600))
			if _, err := engine.Boot(newBuiltin(t, spec)); err == nil || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), "wipe") {
				t.Errorf("a damaged %s gives %v", file, err)
			}
			after, _ := os.ReadFile(path)
			expect(t, "the damaged file", after, damaged)
		}
		must(t, os.WriteFile(path, sound, 0o600))
	}
	must(t, os.RemoveAll(dir))
	b.rig.Write([]byte("set name Lost\r"))
	if err := b.rig.Run(beat); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a save to flash that has gone gives %v", err)
	}
}
