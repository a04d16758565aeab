package driver_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshcore/driver"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

var getTime = wire.CmdGetDeviceTime.Frame()

func TestANewClientGetsNoReplyToTheLastOne(t *testing.T) {
	eachKind(t, func(t *testing.T, native bool) {
		b := newBench(t, native, companion("Alice"), repeater("Hill"), companion("Bob"))
		alice, hill := b.stations[0], b.stations[1]
		alice.Serve()
		for _, benchBusy := range []bool{false, true} {
			if benchBusy {
				alice.Type("contacts", time.Second, func(string, error) {})
			}
			alice.write(wire.CmdGetContacts.Frame(), wire.CmdSetAdvertName.Frame([]byte("Old")))
			alice.Detach()
			alice.Attach()
			alice.app = nil
			alice.write(getTime)
			b.run(time.Second)
			if got := alice.replies(); len(got) != 1 || wire.Code(got[0][0]) != wire.RespCurrTime {
				t.Errorf("with the bench busy %v, the new client got %x", benchBusy, got)
			}
			alice.expect("get name", "> Old")
		}

		hill.Serve()
		hill.FromApp([]byte("get name\rset owner.info old\r"))
		hill.Detach()
		hill.Attach()
		hill.app = nil
		hill.FromApp([]byte("get owner.info\r"))
		b.run(time.Second)
		if got := string(hill.app); got != "get owner.info\r\n  -> > old\r\n" {
			t.Errorf("the new client of a console got %q", got)
		}
	})
}

func TestAnAppsFramesAreDroppedOnlyWhileTheyCannotPassAndThenWithAWarning(t *testing.T) {
	const count = 7000
	b := newBench(t, false, companion("Alice"), companion("Bob"))
	alice := b.stations[0]
	alice.Serve()
	burst := bytes.Repeat(wire.AppendFrame(nil, slices.Concat(getTime, make([]byte, 170)), true), count)
	alice.FromApp(burst)
	b.run(time.Minute)
	if got := len(alice.replies()); got != count || len(alice.warnings) > 0 {
		t.Errorf("%d of %d commands were answered, with the warnings %q", got, count, alice.warnings)
	}

	alice.Type("contacts", time.Second, func(string, error) {})
	alice.FromApp(burst)
	b.run(time.Minute)
	got := len(alice.replies())
	if got == count || len(alice.warnings) != 1 || !strings.Contains(alice.warnings[0], "dropped") {
		t.Errorf("%d of %d commands were answered, with the warnings %q", got, count, alice.warnings)
	}
}

func TestARealRadioIsReadAfreshWhileTheSessionUsesItsDriver(t *testing.T) {
	b := newBench(t, false, companion("Desk"), repeater("Roof"))
	for _, s := range b.stations {
		key := s.key()
		s.powerOff()
		spec := &nodes.Spec{Node: &pb.Node{Name: "usb", Role: s.spec.GetRole()}, Traits: nodes.Traits{RestartsItself: true}}
		s.Driver = driver.Protocol.NewMesh(1).Add(spec, host{s})
		b.must(s.powerOn(nodes.Boot{}))
		s.powerOff()

		s.spec.PrivateKey = strings.Repeat("02", 32)
		simulated := driver.Protocol.NewMesh(1).Add(s.spec, host{s})
		b.must(simulated.Install())
		rig, err := engine.Boot(s.node)
		b.must(err)
		started := make(chan error)
		go func() { started <- s.Start(rig, nodes.Boot{Date: epoch}) }()
		s.Attach()
		s.FromApp([]byte("<\x01"))
		s.Serve()
		_, _ = s.Version(), s.PublicKey()
		b.must(<-started)
		if s.key() == key || !bytes.Equal(s.PublicKey(), simulated.PublicKey()) {
			t.Errorf("%s has the key %v, want %x", s.spec.GetName(), s.key(), simulated.PublicKey())
		}
		s.place.PowerOn(rig)
		s.Started()
		s.expect("get name", "> "+s.spec.GetName())
	}
}
