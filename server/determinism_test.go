package server_test

import (
	"fmt"
	"runtime"
	"sync"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// digestAt runs a session to a time by whatever means, and returns the digest of what was on the air before it.
// The fixtures here are silent from then on, so a paced clock that runs a little further changes nothing.
func digestAt(m mesh, end, step time.Duration) string {
	for now := m.about().GetNow().AsDuration(); now < end; now = m.about().GetNow().AsDuration() {
		m.advance(min(step, end-now))
		m.call("bench.nodes", `{}`)
		m.call("recorder.packets", `{"max":1}`)
	}
	defer m.Close()
	return m.about().GetDigest()
}

const crowded = `
nodes:
  - {name: A, role: companion}
  - {name: B, role: companion}
  - {name: R1, role: repeater}
  - {name: R2, role: repeater}
  - {name: Hall, role: room}
traffic:
  - {at: 1s, from: A, text: one}
  - {at: 1200ms, from: B, to: A, text: two}
  - {at: 2s, from: R1, command: advert}
`

// Not parallel: it changes GOMAXPROCS.
func TestASeedGivesOneDigestWhateverTheCoresThePacingAndTheQueries(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		daemon, seen := newDaemon(t), map[string]int{}
		for run := range 20 {
			runtime.GOMAXPROCS(1 + run%2)
			options := []meshbench.Option{firmware, yaml(t, crowded), meshbench.Seed(5)}
			if run%4 >= 2 {
				options = append(options, meshbench.Speed(400))
			}
			seen[digestAt(openIn(t, daemon, options...), 20*time.Second, time.Duration(run+1)*777_777_777)]++
		}
		other := digestAt(openIn(t, daemon, firmware, yaml(t, crowded), meshbench.Seed(6)), 20*time.Second, time.Minute)
		if len(seen) != 1 || seen[other] != 0 {
			t.Errorf("seed 5 gave %v, and seed 6 %s", seen, other)
		}
	})
}

func TestAHundredSessionsAtOnceGiveWhatTheyGiveAlone(t *testing.T) {
	t.Parallel()
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		daemon := newDaemon(t)
		start := func(seed int) mesh {
			return openIn(t, daemon, meshbench.Firmware(firmware), meshbench.Fixture("line"), meshbench.Seed(uint64(seed)))
		}
		var sessions [100]mesh
		for seed := range sessions {
			sessions[seed] = start(seed)
		}
		_, err := daemon.Nodes(t.Context())
		refused(t, err, meshbench.ErrInvalid, "100 sessions are running; name one")
		var all sync.WaitGroup
		for _, m := range sessions {
			all.Go(func() {
				if err := m.Advance(t.Context(), time.Minute); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
		for seed, m := range sessions {
			if together, alone := m.about().GetDigest(), digestAt(start(seed), time.Minute, time.Minute); together != alone {
				t.Errorf("seed %d gave %s among the others, and %s alone", seed, together, alone)
			}
		}
	})
}

func TestOneMoreNodeLeavesTheOthersAsTheyWere(t *testing.T) {
	t.Parallel()
	packets := func(extra string) (all []string) {
		m := open(t, yaml(t, `nodes:`+extra+quiet[len("\nnodes:"):]+"traffic: [{at: 1s, from: Alice, to: Bob, text: hello}]"))
		m.advance(time.Minute)
		reply, err := m.Recorder.Packets(t.Context(), &pb.Query{})
		ok(t, err)
		for _, p := range reply.GetPackets() {
			all = append(all, fmt.Sprint(p.GetAt().AsDuration(), p.GetNode(), p.GetHex()))
		}
		return all
	}
	without, with := packets(""), packets("\n  - {name: Aaron, role: repeater}")
	if len(without) < 6 || fmt.Sprint(without) != fmt.Sprint(with) {
		t.Errorf("without it:\n%v\nwith it:\n%v", without, with)
	}
}
