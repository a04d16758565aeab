package server_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testapp"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	meshtastic "github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

const sideBySide = `
nodes: [{name: Ann, role: companion}, {name: Ben, role: companion}]
`

// sendToBen sends some numbered texts, directly or with "" on the channel, and returns the id of the last.
func (m mesh) sendToBen(to, word string, count int) (id uint64) {
	for i := range count {
		id = m.post("Ann", to, fmt.Sprintf("%s %02d", word, i))
		m.advance(8 * time.Second)
	}
	return id
}

func (m mesh) textsAt(node string) (texts []string) {
	got, err := m.Node(node).Messages(m.t.Context())
	ok(m.t, err)
	for _, message := range got {
		texts = append(texts, message.GetText())
	}
	return texts
}

func takeAll(app *testapp.App) (texts []string) {
	for {
		in, more := wire.ParseIncoming(app.Ask(wire.CmdSyncNextMessage))
		if !more {
			return texts
		}
		_, text := wire.SplitSender(in.Text.Text)
		texts = append(texts, text)
	}
}

func (m mesh) isDiscarded(text, why string) {
	m.t.Helper()
	ctx := m.t.Context()
	refused(m.t, m.Assert(ctx, meshbench.Arrived(text, "Ben")), meshbench.ErrAssertion, why)
	_, err := m.Node("Ben").Await(ctx, text, time.Second)
	refused(m.t, err, meshbench.ErrTimeout, why)
	never := meshbench.Arrived(text, "Ben")
	never.GetMessage().Never = true
	refused(m.t, m.Assert(ctx, never), meshbench.ErrInconclusive, why)
}

func TestAFullQueueDeliversOnlyWhatTheAppCanTake(t *testing.T) {
	t.Parallel()
	const full = "queue of messages for the app was full"
	eachKind(t, func(t *testing.T, firmware meshbench.Option) {
		m := open(t, yaml(t, sideBySide), firmware, meshbench.Speed(100))
		app := m.attach("Ben")
		evicted := m.sendToBen("", "post", 2)
		lost := m.sendToBen("Ben", "direct", wire.UsualQueue+1)
		m.sendToBen("", "late", 1)
		m.advance(time.Minute)
		m.delivers("16 of 20, 0 pending, 0 from outside; acked 17 of 17")
		for _, text := range []string{"post 00", "direct 16", "late 00"} {
			m.isDiscarded(text, full)
		}
		for _, id := range []uint64{evicted, lost} {
			tells(t, m.trace(&pb.TraceRequest{MessageId: id}).GetText(), full)
		}
		if listed, taken := m.textsAt("Ben"), takeAll(app); !slices.Equal(listed, taken) {
			t.Errorf("the bench lists %q, and the app got %q", listed, taken)
		}
		timeline, err := m.Recorder.Timeline(t.Context(), &pb.TimelineRequest{})
		ok(t, err)
		if total := timeline.GetTotal(); total.GetMessagesDelivered() != 18 || total.GetMessagesDiscarded() != 2 {
			t.Errorf("the recording has %v", total)
		}

		m.sendToBen("Ben", "unread", 1)
		m.delivers("17 of 21,")
		m.restart("Ben")
		m.delivers("16 of 21,")
		m.isDiscarded("unread 00", "lost power before its app took")
	})
}

// heldTexts connects as a Meshtastic app, and returns the texts that it is given, up to the last that was sent.
func heldTexts(app *testapp.App, last string) (texts []string) {
	_, _ = app.Write(meshtastic.Frame(&mt.ToRadio{Frame: &mt.ToRadio_WantConfigId{WantConfigId: 1}})) // reading fails too
	for stream := new(meshtastic.Stream); !slices.Contains(texts, last); {
		stream.Feed(app.Bytes(1), func(token []byte) {
			m := &mt.FromRadio{}
			if meshtastic.Unframe(token, m) && m.GetPacket().GetDecoded().GetPortnum() == mt.Port_PORT_TEXT {
				texts = append(texts, string(m.GetPacket().GetDecoded().GetPayload()))
			}
		})
	}
	return texts
}

func TestAMeshtasticTextPushesOutTheOldestThatWaits(t *testing.T) {
	t.Parallel()
	testenv.EachMeshtastic(t, func(t *testing.T, firmware string) {
		m := open(t, yaml(t, "protocol: meshtastic"+sideBySide), meshbench.Firmware(firmware), meshbench.Speed(100))
		addr, err := m.Node("Ben").Serve(t.Context())
		ok(t, err)
		m.sendToBen("", "post", meshtastic.DefaultBacklog+1)
		m.isDiscarded("post 00", "queue of messages for the app was full")
		app := m.dial("Ben", addr)
		taken := heldTexts(app, "post 32")
		if listed := m.textsAt("Ben"); !slices.Equal(listed, taken) {
			t.Errorf("the bench lists %q, and the app got %q", listed, taken)
		}
		m.delivers(fmt.Sprint(len(taken), " of 33,"))

		ok(t, app.Close())
		testenv.Eventually(t, "the app to leave", func() bool { return !m.state("Ben").GetEndpoint().GetAttached() })
		m.sendToBen("Ben", "unread", 1)
		m.restart("Ben")
		m.delivers(fmt.Sprint(len(taken), " of 34,"))
		m.isDiscarded("unread 00", "lost power before its app took")
	})
}
