package probe

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// subject is one node of a build, on a Rig with blank flash. After its first error it does nothing more.
type subject struct {
	rig    *engine.Rig
	stream wire.Stream
	num    uint32
	err    error
}

// patience is how much of its own time a node gets for anything.
const patience = 20 * time.Second

// with boots a subject for one experiment, and returns its error.
func (t target) with(seed uint64, experiment func(*subject)) error {
	dir, err := os.MkdirTemp("", "meshbench-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	spec := &nodes.Spec{
		Node: &pb.Node{Name: "probe"}, Seed: seed, Traits: t.backend.Traits, Flash: nodes.Disk(dir), Program: t.path,
	}
	node, err := t.backend.New(spec)
	if err != nil {
		return err
	}
	rig, err := engine.Boot(node)
	if err != nil {
		return err
	}
	defer rig.Halt()
	s := &subject{rig: rig}
	experiment(s)
	return s.err
}

// until runs the node until something holds. If it never does, the complaint becomes the subject's error.
func (s *subject) until(complaint string, holds func() bool) {
	if s.err != nil {
		return
	}
	held, err := s.rig.RunUntil(patience, holds)
	if err == nil && !held {
		err = errors.New(complaint)
	}
	s.err = err
}

// await is until for a frame from the node.
func (s *subject) await(complaint string, is func(*mt.FromRadio) bool) {
	found := false
	s.until(complaint, func() bool {
		s.stream.Feed(s.rig.Output, func(token []byte) {
			if m := new(mt.FromRadio); wire.Unframe(token, m) {
				found = is(m) || found
			}
		})
		s.rig.Output = nil
		return found
	})
}

func (s *subject) write(m *mt.ToRadio) {
	if s.err == nil {
		s.rig.Write(wire.Frame(m))
	}
}

// introduction is what a node says of itself in a handshake.
type introduction struct {
	version string
	date    int64
}

func (s *subject) handshake() (said introduction) {
	s.write(&mt.ToRadio{Frame: &mt.ToRadio_WantConfigId{WantConfigId: wire.OnlyConfig}})
	s.await("it does not finish an app's handshake", func(m *mt.FromRadio) bool {
		switch frame := m.Frame.(type) {
		case *mt.FromRadio_MyInfo:
			s.num = frame.MyInfo.GetMyNodeNum()
		case *mt.FromRadio_Metadata:
			said.version = frame.Metadata.GetFirmwareVersion()
		case *mt.FromRadio_NodeInfo:
			said.date = int64(frame.NodeInfo.GetLastHeard())
		}
		return m.GetConfigCompleteId() == wire.OnlyConfig
	})
	return said
}

// admin gives the node an admin message, and waits for its answer.
func (s *subject) admin(id uint32, m *mt.AdminMessage) {
	data := wire.Carry(mt.Port_PORT_ADMIN, m)
	data.WantResponse = true
	s.write(wire.ToNode(wire.Decoded(0, s.num, id, data)))
	s.await("it does not answer an admin message", func(m *mt.FromRadio) bool {
		return m.GetPacket().GetDecoded().GetRequestId() == id
	})
}

var lora = &mt.LoRaConfig{UsePreset: true, Region: mt.Region_REGION_US, HopLimit: 3, TxEnabled: true}

// goOnAir gives the node a region, and restarts it.
func (s *subject) goOnAir() {
	s.handshake()
	config := &mt.Config{Group: &mt.Config_Lora{Lora: lora}}
	s.admin(1, &mt.AdminMessage{Verb: &mt.AdminMessage_SetConfig{SetConfig: config}})
	if s.err == nil {
		s.err = s.rig.Cycle()
	}
	s.handshake()
}

// broadcast has the node send a text under an id of its own choice, and returns the packet.
func (s *subject) broadcast() (sent engine.Transmitted) {
	s.write(wire.ToNode(wire.Decoded(0, wire.Broadcast, 0, text)))
	isText := func(t engine.Transmitted) bool { return bearsText(t.Data) }
	s.until("it does not send a text that its app gives it", func() bool {
		i := slices.IndexFunc(s.rig.Transmitted, isText)
		if i >= 0 {
			sent = s.rig.Transmitted[i]
		}
		return i >= 0
	})
	return sent
}
