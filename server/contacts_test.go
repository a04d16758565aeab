package server_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testapp"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/nativetest"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// eachTable is eachKind with stand-ins that hide their first contacts.
func eachTable(t *testing.T, test func(t *testing.T, firmware meshbench.Option)) {
	t.Helper()
	testenv.EachFirmware(t, func(t *testing.T, firmware string) { test(t, meshbench.Firmware(firmware)) })
	t.Run("stand-ins", func(t *testing.T) {
		test(t, meshbench.Firmware(nativetest.Faulty(t, wire.Quirks{NoContacts: true})))
	})
}

// contactsOf returns the contacts that an app is given, by name, and the count that comes before them.
func contactsOf(app *testapp.App) (contacts map[string]wire.Contact, count int) {
	count = int(wire.NewReader(app.Ask(wire.CmdGetContacts)[1:]).U32())
	contacts = map[string]wire.Contact{}
	for {
		frame := app.Next()
		switch contact, _ := wire.ParseContact(frame); wire.Code(frame[0]) {
		case wire.RespContact:
			contacts[contact.Name] = contact
		case wire.RespEndOfContacts:
			return contacts, count
		}
	}
}

func expectContacts(t *testing.T, when string, app *testapp.App, want ...string) {
	t.Helper()
	contacts, count := contactsOf(app)
	if got := slices.Sorted(maps.Keys(contacts)); !slices.Equal(got, want) || count != len(want) {
		t.Errorf("%s the app has %d contacts %q, want %q", when, count, got, want)
	}
}

func addContact(app *testapp.App, name string) wire.Code {
	contact := wire.Contact{Type: wire.NodeCompanion, PathLen: wire.NoPath, Name: name}
	contact.Modified = 1_700_000_000
	copy(contact.Key[:], name)
	return wire.Code(app.Ask(wire.CmdAddUpdateContact, contact.Encode(0)[1:])[0])
}

func (m mesh) restartBy(app *testapp.App, node string, command []byte) {
	m.t.Helper()
	before := m.state(node).GetRestarts()
	app.Send(command)
	testenv.Eventually(m.t, node+" to restart", func() bool { return m.state(node).GetRestarts() > before })
}

func TestAnAppHasItsContactsAndNoOthersWhateverHappensToItsNode(t *testing.T) {
	t.Parallel()
	eachTable(t, func(t *testing.T, firmware meshbench.Option) {
		daemon, options := newDaemon(t), []meshbench.Option{firmware, keepState, yaml(t, kept), meshbench.Speed(100)}
		m := openIn(t, daemon, options...)
		app := m.attach("Alice")
		expectContacts(t, "at first", app, "Bob", "Hill")
		m.call("bench.power", `{"node":"Alice","state":"cycle"}`)
		expectContacts(t, "after a power cut", app, "Bob", "Hill")

		stranger := wire.IdentityFromSeed([32]byte{1}).Public
		reply := app.Ask(wire.CmdSendAnonReq, stranger[:], []byte{1, 0})
		if wire.Code(reply[0]) != wire.RespSent {
			t.Errorf("a request to a node that is no contact gave %x", reply)
		}
		addContact(app, "Mine")
		m.restartBy(app, "Alice", wire.CmdReboot.Frame([]byte("reboot")))
		expectContacts(t, "after an anonymous request and a reboot", app, "Bob", "Hill", "Mine")
		frames, _ := json.Marshal(m.call("recorder.frames", `{"max":1000}`))
		if bytes.Count(frames, []byte(`"add_update_contact"`)) != 1 {
			t.Errorf("the app added one contact, and the recording has %s", frames)
		}
		ok(t, m.Close())

		m = openIn(t, daemon, options...)
		app = m.attach("Alice")
		expectContacts(t, "in the next session", app, "Bob", "Hill", "Mine")
		m.call("bench.fault", `{"kind":"full_contacts","node":"Alice","count":20}`)
		testenv.Eventually(t, "20 contacts", func() bool {
			contacts, count := contactsOf(app)
			return len(contacts) == 20 && count == 20
		})
		m.restartBy(app, "Alice", wire.CmdFactoryReset.Frame([]byte("reset")))
		app = m.attach("Alice")
		expectContacts(t, "after a factory reset", app)
		addContact(app, "First")
		expectContacts(t, "on a node that was reset", app, "First")
		ok(t, m.Close())
		app = openIn(t, daemon, options...).attach("Alice")
		expectContacts(t, "once it is provisioned again", app, "Bob", "First", "Hill")
	})
}

// The first release saved such a build's contacts with no placeholders before them.
func TestContactsThatABuildHidInAnEarlierReleaseAreListed(t *testing.T) {
	t.Parallel()
	daemon, firmware := newDaemon(t), meshbench.Firmware(testenv.Firmware(t))
	options := []meshbench.Option{firmware, keepState, yaml(t, kept), meshbench.Speed(100)}
	m := openIn(t, daemon, options...)
	addContact(m.attach("Alice"), "Mine")
	files, _ := filepath.Glob(filepath.Join(m.about().GetStateDir(), "alice-*", "flash", "contacts3"))
	ok(t, m.Close())
	saved, err := os.ReadFile(files[0])
	ok(t, err)
	const recordSize = 152
	ok(t, os.WriteFile(files[0], saved[len(saved)-3*recordSize:], 0o600))
	expectContacts(t, "on that flash", openIn(t, daemon, options...).attach("Alice"), "Bob", "Hill", "Mine")
}

func TestASmallTableHasThoseThatTheFixtureNeedsAndThenTheNearest(t *testing.T) {
	t.Parallel()
	for protocol, table := range map[string]struct {
		size int
		list string
	}{"meshcore": {7, "contacts"}, "meshtastic": {8, "nodes"}} {
		fixture := "protocol: " + protocol + "\nnodes:\n"
		for i, name := range strings.Fields("Alice Near Next A B C D E F G H I J Written Asserted K L M N O P Echo") {
			fixture += fmt.Sprintf("  - {name: %s, role: companion, lat: 56, lon: %g, max_contacts: %d, echo: %v}\n",
				name, 1+float64(i)/10000, table.size, name == "Echo")
		}
		m := open(t, meshbench.Firmware("builtin"), meshbench.Speed(1000), yaml(t, fixture+`
traffic: [{at: 1s, from: Written, to: Alice, text: hello}]
assertions: [{message: {from: Alice, to: Asserted}}]
`))
		list := m.ask("Alice", table.list)
		for name, want := range map[string]bool{
			"Echo": true, "Written": true, "Asserted": true, "Near": true, "Next": true, " A\n": false, " A,": false,
		} {
			if strings.Contains(list+"\n", name) != want {
				t.Errorf("%s: is %q among Alice's contacts? Want %v, in\n%s", protocol, name, want, list)
			}
		}
		_, err := m.Node("Alice").Await(t.Context(), "hello", time.Minute)
		ok(t, err)
		_, err = m.Node("B").Serve(t.Context())
		ok(t, err)
		for _, name := range []string{"Alice", "B"} {
			m.advance(20 * time.Second)
			ok(t, m.Node(name).Send(t.Context(), "Echo", "from "+name))
			if _, err := m.Node(name).Await(t.Context(), "Echo: from "+name, 2*time.Minute); err != nil {
				t.Errorf("%s: %s got no echo: %v", protocol, name, err)
			}
		}
	}
}
