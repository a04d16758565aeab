package applink_test

import (
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/applink"
	"github.com/meshbenchd/meshbench/server/session/roster/rostertest"
	"github.com/meshbenchd/meshbench/transports/link"
)

const tick = 100 * time.Millisecond

// script returns what an app writes at a tick, if anything.
type script func(tick int) []byte

// slowBot greets, sleeps for 2 s, reads 40 channels, and from tick 60 on polls for ever.
func slowBot(tick int) []byte {
	switch {
	case tick == 0:
		return mc.CmdAppStart.Frame(make([]byte, 7))
	case tick < 20:
		return nil
	case tick < 60:
		return mc.CmdGetChannel.Frame([]byte{byte(tick - 20)})
	case tick%2 == 0:
		return mc.CmdSyncNextMessage.Frame()
	}
	return mc.CmdSetDeviceTime.Frame([]byte{byte(tick), 0, 0, 0x70})
}

// meshtasticClient asks for the config, and then sends heartbeats for ever.
func meshtasticClient(tick int) []byte {
	m := &mt.ToRadio{Frame: &mt.ToRadio_Heartbeat{Heartbeat: &mt.Heartbeat{Nonce: uint32(tick + 1)}}}
	if tick == 0 {
		m = &mt.ToRadio{Frame: &mt.ToRadio_WantConfigId{WantConfigId: 7}}
	}
	data, _ := proto.Marshal(m)
	return data
}

func TestAnAppIsReadyOnceItsHandshakeIsAnsweredAndItDoesNothingNew(t *testing.T) {
	const never = 0
	for name, c := range map[string]struct {
		fixture string
		app     script
		speed   float64
		deaf    bool
		want    time.Duration
	}{
		"a slow bot that polls":  {app: slowBot, want: 8 * time.Second},
		"on a fast clock":        {app: slowBot, speed: 3, want: 12 * time.Second},
		"with a longer quiet":    {app: slowBot, fixture: "ready: {quiet: 10s}", want: 16 * time.Second},
		"at a frame":             {app: slowBot, fixture: "ready: {frame: get_channel}", want: 2 * time.Second},
		"at a frame never sent":  {app: slowBot, fixture: "ready: {frame: reboot}", want: never},
		"unanswered":             {app: slowBot, deaf: true, want: never},
		"one that only listens":  {app: func(int) []byte { return nil }, want: 5 * time.Second},
		"on Meshtastic":          {app: meshtasticClient, fixture: "protocol: meshtastic", want: 2 * time.Second},
		"unanswered, Meshtastic": {app: meshtasticClient, fixture: "protocol: meshtastic", deaf: true, want: never},
	} {
		rostertest.Do(t, rostertest.Start(t, rostertest.Pair+c.fixture), func(m *rostertest.Mesh) error {
			links := applink.New(applink.Config{Roster: m.Roster, Served: func() {}, Progressed: func() {}})
			if _, err := links.MarkServed(&pb.ServeRequest{Node: "Ann"}); err != nil {
				return err
			}
			l := links.Existing(m.Named("Ann"))
			if c.deaf {
				l.Pipe(false).Insert("deaf", func(func(link.Chunk)) link.Stage { return link.Func(func(link.Chunk) {}) })
			}
			l.SetSpeed(c.speed)
			for connection := range uint32(2) {
				l.Attach()
				began, got := m.Now(), time.Duration(never)
				for i := 0; i < 300 && got == never; i++ {
					if data := c.app(i); data != nil {
						l.FromApp(l.Framing().Wrap(data, true))
					}
					m.RunTo(m.Now() + tick)
					if e := links.Endpoints()[0]; e.GetReady() && e.GetTimesReady() == connection+1 {
						got = (m.Now() - began).Round(time.Second)
					}
				}
				if got != c.want {
					t.Errorf("%s, connection %d: ready after %v, want %v", name, connection, got, c.want)
				}
			}
			return links.CheckReadiness()
		})
	}
}
