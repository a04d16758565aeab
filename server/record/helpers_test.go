package record

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/event"
)

func TestMain(m *testing.M) {
	recordUntilKilled()
	goleak.VerifyTestMain(m)
}

// toy is a protocol whose packets read "type|to|text", so that a test can put anything on the air.
// The tests of package server use the real ones.
type toy struct{ nodes.Protocol }

func (toy) NewDecoder(uint64) nodes.Decoder { return &toyDecoder{roles: map[string]pb.Role{}} }
func (toy) PacketTypes() []string           { return []string{"text", "ack", "sealed", "battery"} }
func (toy) FrameNames() []string            { return []string{"hello", "reply"} }

type toyDecoder struct {
	roles map[string]pb.Role
	keyed bool
}

func (d *toyDecoder) Add(n *pb.Node)     { d.roles[n.GetName()] = n.GetRole() }
func (d *toyDecoder) Learn(nodes.Secret) { d.keyed = true }

func (d *toyDecoder) Packet(_ string, data []byte) nodes.PacketInfo {
	parts := append(strings.SplitN(strings.ToValidUTF8(string(data), "\uFFFD"), "|", 3), "", "")
	info := nodes.PacketInfo{Type: parts[0], Route: "flood", To: parts[1], Text: parts[2]}
	if volts, err := strconv.ParseFloat(info.Text, 64); info.Type == "battery" && err == nil {
		info.Telemetry = map[string]float64{"battery_v": volts}
	} else if info.Type == "sealed" && !d.keyed || info.Type == "ack" {
		info.Text = ""
	}
	switch info.Type {
	case "text":
		info.Message, info.Receipt = info.Text, "1"
	case "ack":
		info.Answers = parts[2]
	}
	return info
}

func (d *toyDecoder) Frame(_ string, token []byte, _ bool) nodes.FrameInfo {
	name, text, _ := strings.Cut(strings.ToValidUTF8(string(token), "\uFFFD"), "|")
	return nodes.FrameInfo{Name: name, Text: text}
}

// WhyNotRelayed takes any settings to say that the node does not relay.
func (d *toyDecoder) WhyNotRelayed(at nodes.Receiver, _ []byte) nodes.Reason {
	switch {
	case d.roles[at.Name] == pb.Role_ROLE_COMPANION:
		return nodes.Companion
	case at.Settings != nil:
		return nodes.RepeatOff
	}
	return 0
}

func (*toyDecoder) Explain(_ nodes.Receiver, _ []byte, why nodes.Reason) string {
	return nodes.Words(why)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func toyStore(dir string, limits Limits) *Store {
	s := must(NewStore(dir, limits))
	s.lookup = func(string) (nodes.Protocol, error) { return toy{}, nil }
	return s
}

func newStore(t testing.TB, dir string, limits Limits) *Store {
	s := toyStore(dir, limits)
	t.Cleanup(func() { s.Close() })
	return s
}

// The nodes of a scene. Those whose names end in "Hill" are repeaters.
const (
	alice = iota
	east
	west
	bob
	carol
)

var radio = rf.Radio{Freq: rf.MHz(869.618), Bandwidth: rf.KHz(250), SF: 8, CR: 8, Preamble: 16, SyncWord: 0x12}

// scene plays the part of a session.
type scene struct {
	*Recording
	clock atomic.Int64
	sent  uint64
}

func startScene(s *Store, id string, names ...string) *scene {
	if names == nil {
		names = []string{"Alice", "East Hill", "West Hill", "Bob", "Carol"}
	}
	fixture := &pb.Fixture{Name: "scene", Seed: 7, Epoch: "2026-09-01T00:00:00Z"}
	for _, name := range names {
		role := pb.Role_ROLE_COMPANION
		if strings.HasSuffix(name, "Hill") {
			role = pb.Role_ROLE_REPEATER
		}
		fixture.Nodes = append(fixture.Nodes, &pb.Node{Name: name, Role: role})
	}
	sc := &scene{}
	sc.Recording = must(s.Create(&pb.Origin{Session: id, Fixture: fixture, Firmware: "builtin"}, sc.time))
	for i, n := range fixture.Nodes {
		sc.emit(event.Event{Kind: event.Joined, Node: int32(i), Spec: n})
	}
	return sc
}

func newScene(t testing.TB, s *Store, id string, names ...string) *scene {
	if s == nil {
		s = newStore(t, t.TempDir(), Limits{})
	}
	sc := startScene(s, cmp.Or(id, "one"), names...)
	t.Cleanup(func() { sc.Close(nil) })
	return sc
}

func (s *scene) time() time.Duration  { return time.Duration(s.clock.Load()) }
func (s *scene) pass(d time.Duration) { s.clock.Add(int64(d)) }

func (s *scene) emit(e event.Event) {
	e.At = s.time()
	s.Observe(&e)
}

func (s *scene) log(node int32, text string) {
	s.emit(event.Event{Kind: event.Log, Node: node, Text: text})
}

func (s *scene) note(node int32, note event.Note, text string) {
	s.emit(event.Event{Kind: event.Noted, Node: node, Note: note, Text: text})
}

func (s *scene) frame(node int32, data string, toNode, bench bool) {
	s.emit(event.Event{Kind: event.Frame, Node: node, Data: []byte(data), ToNode: toNode, Bench: bench})
}

func (s *scene) message(kind event.Kind, node int32, text string) {
	m := &event.Message{ID: 1, From: "Alice", To: "Bob", Text: text, Hops: 2}
	e := event.Event{Kind: kind, Node: node, Message: m}
	if kind == event.MessageSent {
		e.Key = text
	}
	s.emit(e)
}

// send and relay take a second, of which the last half is on the air.
func (s *scene) send(from int32, data string, got ...engine.Reception) {
	s.transmit(from, false, data, got)
}

func (s *scene) relay(from int32, data string, got ...engine.Reception) {
	s.transmit(from, true, data, got)
}

func (s *scene) transmit(from int32, relay bool, data string, got []engine.Reception) {
	s.pass(time.Second)
	s.sent++
	s.emit(event.Event{Kind: event.Transmitted, Node: from, PacketID: toyID(data), Relay: relay, Transmission: &engine.Transmission{
		ID: s.sent, From: from, Start: s.time() - time.Second/2, End: s.time(), Radio: radio, Power: 22,
		Packet: &engine.Packet{Data: []byte(data)}, Receptions: got,
	}})
}

func toyID(data string) uint64 {
	id := fnv.New64a()
	id.Write([]byte(data))
	return id.Sum64()
}

func heard(node int32) engine.Reception { return engine.Reception{Station: node, RSSI: -100, SNR: 6} }

func lost(node int32, why engine.Outcome, with uint64) engine.Reception {
	return engine.Reception{Station: node, Outcome: why, RSSI: -120, SNR: -12.5, With: with}
}

// chatter logs numbered lines of about 100 bytes, a second apart, from line 1 at 1 s.
func (s *scene) chatter(lines int) {
	for range lines {
		s.pass(time.Second)
		s.log(alice, fmt.Sprintf("%-80d", s.time()/time.Second))
	}
}

func texts[T interface{ GetText() string }](records []T) string {
	var all []string
	for _, r := range records {
		all = append(all, strings.TrimSpace(r.GetText()))
	}
	return strings.Join(all, " ")
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %v\nwant %v", what, got, want)
	}
}

func fails(t testing.TB, err, kind error, words string) {
	t.Helper()
	if err == nil || !errors.Is(err, kind) || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want a %v that says %q", err, kind, words)
	}
}

func errOf[T any](_ T, err error) error { return err }
