package engine_test

import (
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// sleeper misses every packet.
type sleeper struct {
	engine.Listener
	port     engine.Port
	received int
}

func (s *sleeper) Boot(port engine.Port) error {
	s.port = port
	return s.Listener.Boot(port)
}

func (s *sleeper) Detect(time.Duration)                                 { s.port.Miss() }
func (s *sleeper) Receive(time.Duration, *engine.Packet, engine.Signal) { s.received++ }

// neighbours is two stations that hear each other well.
type neighbours struct {
	engine.Events
	outcome engine.Outcome
	losses  []engine.Loss
}

func (*neighbours) Paths(from int32, _ rf.DB) iter.Seq2[int32, rf.DB] {
	return func(yield func(int32, rf.DB) bool) { yield(1-from, 80) }
}

func (n *neighbours) Transmitted(t *engine.Transmission) {
	n.outcome, n.losses = t.Receptions[0].Outcome, slices.Clone(t.Losses)
}

func TestAPacketThatARadioMissesIsNotReceived(t *testing.T) {
	radio := rf.Radio{Freq: rf.MHz(869), Bandwidth: rf.KHz(250), SF: 7, CR: 5, Preamble: 8}
	air := &neighbours{}
	world := engine.New(engine.Config{Events: air, Medium: air})
	node := &sleeper{Listener: engine.Listener{Radio: radio}}
	sender, receiver := world.Add(radio, 6), world.Add(radio, 6)
	for station, n := range map[*engine.Station]engine.Node{sender: node.Listener, receiver: node} {
		rig, err := engine.Boot(n)
		if err != nil {
			t.Fatal(err)
		}
		station.PowerOn(rig)
	}
	sender.Inject(&engine.Packet{Data: []byte{1}})
	world.RunUntil(time.Second)
	want := []engine.Loss{{Cause: engine.Cause{Kind: engine.NotListening}}}
	if node.received != 0 || air.outcome != engine.PoweredOff || !slices.Equal(air.losses, want) {
		t.Errorf("the node got %d packets, and the outcome is %v with %+v", node.received, air.outcome, air.losses)
	}
}
