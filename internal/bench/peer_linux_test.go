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
// `orchestrator` MESHBENCH_TEST_SIMV2 names, and on the bench: on built-in nodes from the file as it is and as JSON,
// which is what the peer reads, and on the builds of MESHBENCH_TEST_FIRMWARE if that is set. The figures are medians.
func BenchmarkAgainstSimv2(b *testing.B) {
	program, fixture := os.Getenv("MESHBENCH_TEST_SIMV2"), os.Getenv("MESHBENCH_TEST_FIXTURE")
	if program == "" || fixture == "" {
		b.Skip("MESHBENCH_TEST_SIMV2 and MESHBENCH_TEST_FIXTURE do not name the peer's program and a fixture")
	}
	u := newUser(b)
	input, asJSON := u.writeSimv2Input(fixture, raceSpan), filepath.Join(u.TempDir(), "mesh.json")
	u.ok(u.meshctl("fixture", "show", fixture, "-o", asJSON).Run())
	entrants := []entrant{{"builtin", fixture, "builtin", 9}, {"builtin-json", asJSON, "builtin", 9}}
	if os.Getenv("MESHBENCH_TEST_FIRMWARE") != "" {
		entrants = append(entrants, entrant{"native", fixture, testenv.Firmware(b), 1})
	}
	for _, e := range entrants {
		e.run(u, time.Millisecond) // a new home probes the builds once
	}
	all := figures{}
	for u.Loop() {
		peer := u.simv2(program, input)
		all.add("peer", peer.wall, peer.cpu, peer.judged)
		for _, e := range entrants {
			for range e.runs {
				r := e.run(u, raceSpan)
				all.add(e.name, r.wall, r.cpu, r.judged())
				all.note("x-peer-"+e.name, float64(peer.wall)/float64(r.wall))
				all.note("x-peer-by-cpu-"+e.name, float64(peer.cpu)/float64(r.cpu))
			}
		}
	}
	for name, values := range all {
		u.report(median(values), name)
	}
}

const raceSpan = 10 * time.Minute

// entrant is one way in which the bench runs beside the peer.
type entrant struct {
	name, fixture, firmware string
	runs                    int // for each of the peer's
}

func (e entrant) run(u user, span time.Duration) run {
	return u.test(1, "--fixture", e.fixture, "--firmware", e.firmware, "--for", span.String())
}

func (f figures) add(name string, wall, cpu time.Duration, judged float64) {
	f.note("s-"+name, wall.Seconds())
	f.note("cpu-s-"+name, cpu.Seconds())
	f.note("receptions-judged-"+name, judged)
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
	for _, l := range f.GetLinks() {
		add := func(from, to string, snr float64) {
			link := object{"from": from, "to": to, "snr": snr, "bidir": false}
			if l.GetFadingDb() > 0 {
				link["snr_std_dev"] = l.GetFadingDb()
			}
			links = append(links, link)
		}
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
  - {from: a, to: c, snr_db: 3, one_way: true, fading_db: 2}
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
		`{"bidir":false,"from":"a","snr":3,"snr_std_dev":2,"to":"c"}]}}`
	if got, err := simv2Input(f, time.Minute); string(got) != want {
		t.Errorf("got %s and %v, want %s", got, err, want)
	}
	f.Traffic[0].To = "c"
	if _, err := simv2Input(f, time.Minute); err == nil {
		t.Error("a direct message was passed over")
	}
}
