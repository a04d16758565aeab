package driver_test

import (
	"slices"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// consoleOfLater makes the model answer as MeshCore 1.18 does, by turning its refusal into a console's reply.
type consoleOfLater struct{ engine.Node }

func (n consoleOfLater) Boot(port engine.Port) error { return n.Node.Boot(portOfLater{port}) }

type portOfLater struct{ engine.Port }

func (p portOfLater) Print(data []byte) {
	if frame, _ := wire.Unframe(data, false); slices.Equal(frame, []byte{1, byte(wire.ErrUnsupportedCmd)}) {
		data = wire.AppendFrame(nil, wire.RespCLIReply.Frame([]byte("v1.18.0")), false)
	}
	p.Port.Print(data)
}

func TestAConsoleLineOfTheAppIsPairedWithItsReply(t *testing.T) {
	alice := newBench(t, false, companion("Alice")).stations[0]
	alice.node = consoleOfLater{alice.node}
	alice.cycle()
	alice.Serve()
	alice.FromApp(wire.AppendFrame(nil, wire.CmdRunCLICommand.Frame([]byte("ver")), true))
	var name string
	alice.Type("get name", time.Second, func(reply string, _ error) { name = reply })
	alice.run(20 * time.Millisecond) // far less than the bench waits for a reply that it cannot place
	if replies := alice.replies(); name != "> Alice" || len(replies) != 1 || string(replies[0]) != "\x1dv1.18.0" {
		t.Errorf("the bench got %q, and the app %q", name, replies)
	}
}
