package server_test

import (
	"fmt"
	"math/bits"
	"slices"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testapp"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// echoBehindAHill is off the radio settings that a build boots with, and on a frequency that some round.
const echoBehindAHill = `
radio: {freq_mhz: 869.525, bandwidth_khz: 250, spreading_factor: 9, coding_rate: 5}
nodes:
  - {name: Alice, role: companion}
  - {name: Hill, role: repeater}
  - {name: Echo, role: companion, echo: true}
links:
  - {from: Alice, to: Hill, snr_db: 8}
  - {from: Hill, to: Echo, snr_db: 6}
`

// combination returns one of 16 stand-ins. The four faults that change how a node is started come in every
// combination, and each pair of switches does too, since each switch follows the parity of its own set of bits.
func combination(n uint) nativetest.StandIn {
	on := func(mask uint) bool { return bits.OnesCount(n&mask)%2 == 1 }
	s := nativetest.StandIn{
		ForgetsClock: on(0b0101), IgnoresReboot: on(0b1001), BrokenMin: on(0b0110),
		RoundsFrequency: on(0b1010), HidesPower: on(0b1100), HidesKey: on(0b0111), StaysBusy: on(0b1110),
	}
	s.Quirks.SharedRandom, s.Quirks.ForgetsRadio, s.Quirks.NoContacts = on(0b0001), on(0b0010), on(0b0100)
	if on(0b1000) { // it never backs off, for one reason, the other, or both
		s.Quirks.NeverBusy, s.Quirks.PhantomPackets = n%3 != 0, n%3 != 1
	}
	if on(0b1111) {
		s.Features = nativetest.LaterBridge
	}
	return s
}

func TestAnAppIsServedWhateverFaultsTheBuildsHave(t *testing.T) {
	t.Run("real", func(t *testing.T) { servesAnApp(t, testenv.Firmware(t)) })
	t.Run("August", func(t *testing.T) { servesAnApp(t, nativetest.August.Dir(t)) })
	for n := range uint(16) {
		t.Run(fmt.Sprintf("%04b", n), func(t *testing.T) {
			t.Parallel()
			t.Logf("%+v", combination(n))
			servesAnApp(t, combination(n).Dir(t))
		})
	}
}

// servesAnApp has an app list its contacts and talk to Echo, before and after a restart of its node.
func servesAnApp(t *testing.T, builds string) {
	m := open(t, yaml(t, echoBehindAHill), meshbench.Firmware(builds), meshbench.Speed(500))
	for _, text := range []string{"hello", "hello again"} {
		app := m.attach("Alice")
		if radio := app.Self().Radio; radio.BandwidthHz != 250000 || radio.SF != 9 {
			t.Errorf("the app is told of the radio %+v", radio)
		}
		contacts := listedContacts(app)
		echo, listed := contacts["Echo"]
		if _, hasHill := contacts["Hill"]; !listed || !hasHill || len(contacts) != 2 {
			t.Fatalf("the app's contacts are %v", contacts)
		}
		message := wire.Outgoing{To: echo.Prefix(), Text: wire.Text{Timestamp: 1, Text: text}}
		app.Send(message.Encode())
		app.Await(wire.RespSent)
		m.advance(20 * time.Second)
		pushes, answer := nextMessage(app)
		if !slices.Contains(pushes, wire.PushSendConfirmed) || answer != "Echo: "+text {
			t.Fatalf("%q brought the pushes %v and the answer %q", text, pushes, answer)
		}
		m.ask("Alice", "reboot")
		m.advance(5 * time.Second)
	}
	if about := m.about(); len(about.GetFailedNodes()) > 0 || m.state("Alice").GetRestarts() != 2 {
		t.Errorf("after two reboots Alice is %v; warnings: %q", m.state("Alice"), about.GetWarnings())
	}
}

func listedContacts(app *testapp.App) map[string]wire.PublicKey {
	contacts := map[string]wire.PublicKey{}
	app.Ask(wire.CmdGetContacts)
	for frame := app.Next(); wire.Code(frame[0]) != wire.RespEndOfContacts; frame = app.Next() {
		if contact, ok := wire.ParseContact(frame); ok && wire.Code(frame[0]) == wire.RespContact {
			contacts[contact.Name] = contact.Key
		}
	}
	return contacts
}

// nextMessage returns the pushes that are waiting, and the text of the first message in the node's queue.
func nextMessage(app *testapp.App) (pushes []wire.Code, text string) {
	app.Send(wire.CmdSyncNextMessage.Frame())
	frame := app.Next()
	for ; wire.Code(frame[0]).Push(); frame = app.Next() {
		pushes = append(pushes, wire.Code(frame[0]))
	}
	message, _ := wire.ParseIncoming(frame)
	return pushes, message.Text.Text
}
