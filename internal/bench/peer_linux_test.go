package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// BenchmarkAgainstSimv2 runs the links and traffic of MESHBENCH_TEST_FIXTURE for ten minutes on meshcore_simv2, whose
// `orchestrator` MESHBENCH_TEST_SIMV2 names, and on the bench. Each iteration runs both, and the figures are medians.
func BenchmarkAgainstSimv2(b *testing.B) {
	program, fixture := os.Getenv("MESHBENCH_TEST_SIMV2"), os.Getenv("MESHBENCH_TEST_FIXTURE")
	if program == "" || fixture == "" {
		b.Skip("MESHBENCH_TEST_SIMV2 and MESHBENCH_TEST_FIXTURE do not name the peer's program and a fixture")
	}
	b.Run("builtin", func(b *testing.B) { newUser(b).race(program, fixture, "builtin") })
	b.Run("native", func(b *testing.B) { newUser(b).race(program, fixture, testenv.Firmware(b)) })
}

func (u user) race(program, fixture, firmware string) {
	const span = 10 * time.Minute
	input := u.writeSimv2Input(fixture, span)
	args := []string{"--fixture", fixture, "--firmware", firmware, "--for"}
	u.test(1, append(args, "1ms")...) // a new home probes the builds once
	figures := map[string][]float64{}
	for u.Loop() {
		peer := u.simv2(program, input)
		r := u.test(1, append(args, span.String())...)
		for name, value := range map[string]float64{
			"s": r.wall.Seconds(), "s-peer": peer.wall.Seconds(),
			"of-peer's-time": float64(r.wall) / float64(peer.wall),
			"cpu-s":          r.cpu.Seconds(), "cpu-s-peer": peer.cpu.Seconds(),
			"receptions-judged": r.judged(), "receptions-judged-peer": peer.judged,
		} {
			figures[name] = append(figures[name], value)
		}
	}
	for name, values := range figures {
		slices.Sort(values)
		u.report(values[len(values)/2], name)
	}
}

type peerRun struct {
	wall, cpu time.Duration
	judged    float64
}

// simv2 runs the peer. Its events are thrown away, so it pays for no disk, while the bench records.
func (u user) simv2(program, input string) peerRun {
	var summary bytes.Buffer
	cmd := exec.CommandContext(u.Context(), program, input)
	cmd.Dir, cmd.Stderr = u.TempDir(), &summary
	began := time.Now()
	err := cmd.Run()
	wall := time.Since(began)
	if err != nil {
		u.Fatalf("%s: %v: %.2000s", program, err, summary.String())
	}
	var sent, received, collided, dropped float64
	_, counts, _ := bytes.Cut(summary.Bytes(), []byte("\nRadio: "))
	_, err = fmt.Sscanf(string(counts), "%f TX, %f RX, %f collision, %f drop", &sent, &received, &collided, &dropped)
	if err != nil || received == 0 {
		u.Fatalf("%s counted no receptions: %.2000s", program, summary.String())
	}
	return peerRun{wall, processorTime(cmd), received + collided + dropped}
}

func (u user) writeSimv2Input(fixture string, span time.Duration) string {
	f, err := fixtures.Load(fixture)
	u.ok(err)
	f, err = fixtures.Resolve(f)
	u.ok(err)
	input, err := simv2Input(f, span)
	u.ok(err)
	path := filepath.Join(u.TempDir(), "simv2.json")
	u.ok(os.WriteFile(path, input, 0o600))
	return path
}

type object = map[string]any

// simv2Input writes a resolved fixture in the peer's format, or says what the peer would not run alike.
// The peer has only repeaters and companions, so a room, which relays nothing, is a companion.
func simv2Input(f *pb.Fixture, span time.Duration) ([]byte, error) {
	if len(f.GetLinks()) == 0 || len(f.GetFaults()) > 0 {
		return nil, fmt.Errorf("the peer needs a fixture with links and without faults, which %s is not", f.GetName())
	}
	commands, err := simv2Commands(f, span)
	if err != nil {
		return nil, err
	}
	var nodes []object
	for _, n := range f.GetNodes() {
		role := "companion"
		if n.GetRole() == pb.Role_ROLE_REPEATER {
			role = "repeater"
		}
		nodes = append(nodes, object{"name": n.GetName(), "role": role, "radio": simv2Radio(n.GetRadio())})
	}
	simulation := object{"duration_ms": span.Milliseconds(), "seed": f.GetSeed(), "radio": simv2Radio(f.GetRadio())}
	return json.Marshal(object{
		"simulation": simulation,
		"nodes":      nodes,
		"topology":   object{"links": simv2Links(f)},
		"commands":   commands,
	})
}

func simv2Radio(r *pb.Radio) object {
	return object{"sf": r.GetSpreadingFactor(), "bw": int(r.GetBandwidthKhz() * 1000), "cr": r.GetCodingRate() - 4}
}

func simv2Links(f *pb.Fixture) (links []object) {
	add := func(from, to string, snr float64) {
		links = append(links, object{"from": from, "to": to, "snr": snr, "bidir": false})
	}
	for _, l := range f.GetLinks() {
		add(l.GetFrom(), l.GetTo(), l.GetSnrDb())
		switch {
		case l.ReverseSnrDb != nil:
			add(l.GetTo(), l.GetFrom(), l.GetReverseSnrDb())
		case !l.GetOneWay():
			add(l.GetTo(), l.GetFrom(), l.GetSnrDb())
		}
	}
	return links
}

func simv2Commands(f *pb.Fixture, span time.Duration) (commands []object, err error) {
	for _, t := range f.GetTraffic() {
		if t.GetTo() != "" || t.GetCommand() != "" || !slices.Contains([]string{"", "0", "Public"}, t.GetChannel()) {
			return nil, fmt.Errorf("the peer is given only messages on Public, and %s has other traffic", t.GetFrom())
		}
		every := t.GetEvery().AsDuration()
		if every == 0 {
			every = span
		}
		for at := t.GetAt().AsDuration(); at < span; at += every {
			send := object{"at_ms": at.Milliseconds(), "node": t.GetFrom(), "command": "msgc " + t.GetText()}
			commands = append(commands, send)
		}
	}
	return commands, nil
}

func TestThePeerGetsEachDirectionOfALinkAndEachRepeatOfAMessage(t *testing.T) {
	f, err := fixtures.Parse("mesh.yaml", []byte(`
seed: 7
radio: {freq_mhz: 910.525, bandwidth_khz: 62.5, spreading_factor: 7, coding_rate: 5}
nodes: [{name: a, role: companion}, {name: b, role: repeater}, {name: c, role: room}]
links:
  - {from: a, to: b, snr_db: 1}
  - {from: b, to: c, snr_db: 2, reverse_snr_db: 0}
  - {from: a, to: c, snr_db: 3, one_way: true}
traffic: [{at: 20s, every: 20s, from: a, channel: Public, text: hi}]
`))
	if err == nil {
		f, err = fixtures.Resolve(f)
	}
	if err != nil {
		t.Fatal(err)
	}
	const radio = `"radio":{"bw":62500,"cr":1,"sf":7}`
	const want = `{"commands":[{"at_ms":20000,"command":"msgc hi","node":"a"},` +
		`{"at_ms":40000,"command":"msgc hi","node":"a"}],` +
		`"nodes":[{"name":"a",` + radio + `,"role":"companion"},{"name":"b",` + radio + `,"role":"repeater"},` +
		`{"name":"c",` + radio + `,"role":"companion"}],` +
		`"simulation":{"duration_ms":60000,` + radio + `,"seed":7},` +
		`"topology":{"links":[{"bidir":false,"from":"a","snr":1,"to":"b"},` +
		`{"bidir":false,"from":"b","snr":1,"to":"a"},` +
		`{"bidir":false,"from":"b","snr":2,"to":"c"},{"bidir":false,"from":"c","snr":0,"to":"b"},` +
		`{"bidir":false,"from":"a","snr":3,"to":"c"}]}}`
	if got, err := simv2Input(f, time.Minute); string(got) != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
	f.Traffic[0].To = "c"
	if _, err := simv2Input(f, time.Minute); err == nil {
		t.Error("a direct message was passed over")
	}
}
