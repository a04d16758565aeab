//go:build linux

package ble_test

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/godbus/dbus/v5"
	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/ble"
	"github.com/meshbenchd/meshbench/transports/ble/bluez"
	"github.com/meshbenchd/meshbench/transports/transporttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func options(t testing.TB) ble.Options {
	return ble.Options{
		Name: "MSIM-Alice", Battery: new(uint8(80)), Dir: t.TempDir(), Framing: transporttest.Lines{},
		Profile: transports.GATT{Service: "mesh", ToNode: "to", FromNode: "from"},
	}
}

func serve(t testing.TB, o ble.Options) (*ble.Peripheral, *transporttest.Log) {
	t.Helper()
	log := &transporttest.Log{}
	p, err := ble.Serve(t.Context(), o, log)
	must(t, err)
	t.Cleanup(func() { p.Close() })
	return p, log
}

// attach has the phone write once, which makes it the client.
func attach(t testing.TB, f *fakeBlueZ, log *transporttest.Log, mtu uint16) {
	t.Helper()
	f.write("to", []byte("hello"), from(phone, mtu, 0))
	log.AwaitData(t, []byte("/hello\n"))
}

func expect[T any](t testing.TB, got <-chan T, want T) {
	t.Helper()
	select {
	case value := <-got:
		if fmt.Sprint(value) != fmt.Sprint(want) {
			t.Fatalf("got %q, want %q", any(value), any(want))
		}
	case <-time.After(time.Minute):
		t.Fatalf("%q did not come", any(want))
	}
}

func awaitState(t *testing.T, f *fakeBlueZ, want string) {
	t.Helper()
	testenv.Eventually(t, "the adapter to be "+want, func() bool { return f.state() == want })
}

func TestWritesKeepTheirOrderAndEachFrameIsOneNotification(t *testing.T) {
	f := newFake(t)
	p, log := serve(t, options(t))
	var stream []byte
	for i := range 500 {
		f.write("to", fmt.Append(nil, i), from(phone, 517, 0))
		stream = fmt.Appendf(stream, "/%d\n", i)
	}
	log.AwaitData(t, stream)

	for stream = append(stream, "boot> ok\n"...); len(stream) > 0; stream = stream[min(7, len(stream)):] {
		p.Send(stream[:min(7, len(stream))])
	}
	for i := range 500 {
		expect(t, f.notified, fmt.Append(nil, i))
	}
	expect(t, f.notified, []byte("boot> ok\n"))
}

func TestAFrameTooLongForTheMTUIsCutCountedAndReported(t *testing.T) {
	f := newFake(t)
	p, log := serve(t, options(t))
	attach(t, f, log, 100)
	for _, c := range []struct{ limit, size, arrives, cut int }{{0, 95, 95, 0}, {0, 96, 96, 1}, {0, 172, 97, 2}, {23, 20, 20, 2}, {23, 21, 20, 3}, {0, 21, 21, 3}} {
		p.Set(transports.Conditions{MTU: c.limit})
		p.Send([]byte("/" + strings.Repeat("x", c.size) + "\n"))
		expect(t, f.notified, bytes.Repeat([]byte("x"), c.arrives))
		if int(p.CutFrames()) != c.cut || len(log.Warnings()) != c.cut {
			t.Fatalf("%+v: counted %d, with the warnings %q", c, p.CutFrames(), log.Warnings())
		}
	}
	log.AwaitWarning(t, "a frame of 172 bytes (line) is cut to 97 at MTU 100; the app needs an MTU of 177")
}

func TestWithADoorbellFramesWaitToBeReadInAsManyPartsAsTheyNeed(t *testing.T) {
	f, o := newFake(t), options(t)
	o.Profile.Doorbell = "bell"
	p, log := serve(t, o)
	attach(t, f, log, 23)
	p.Send([]byte("/a frame longer than one packet\n/second\n"))
	expect(t, f.notified, []byte{1, 0, 0, 0})
	expect(t, f.notified, []byte{2, 0, 0, 0})
	for _, c := range []struct {
		offset uint16
		want   string
	}{{0, "a frame longer than one packet"}, {22, "e packet"}, {0, "second"}, {0, ""}} {
		if got := f.read("from", from(phone, 23, c.offset)); string(got) != c.want {
			t.Fatalf("read %q, want %q", got, c.want)
		}
	}
}

func TestTheBatteryIsReadAndNotifiedAndMakesNoOneTheClient(t *testing.T) {
	f := newFake(t)
	p, log := serve(t, options(t))
	if got := f.read(bluez.BatteryLevel, from(mouse, 23, 0)); !bytes.Equal(got, []byte{80}) {
		t.Errorf("the level is %v", got)
	}
	p.Set(transports.Conditions{Battery: new(uint8(7))})
	expect(t, f.notified, []byte{7})
	must(t, p.Close())
	if log.Comings() != "" || len(f.dropped) > 0 {
		t.Errorf("a device that never used the service came and went as %q, and %d were disconnected", log.Comings(), len(f.dropped))
	}
}

func TestRefusingStopsAdvertisingAndClosingDisconnectsAndRestores(t *testing.T) {
	f, o := newFake(t), options(t)
	f.set("Alias", "my laptop")
	o.Pairing = "just_works"
	p, log := serve(t, o)
	awaitState(t, f, "MSIM-Alice true MSIM-Alice")
	attach(t, f, log, 517)

	p.Set(transports.Conditions{Refuse: true})
	expect(t, f.dropped, phone)
	awaitState(t, f, "MSIM-Alice true ")
	p.Set(transports.Conditions{})
	awaitState(t, f, "MSIM-Alice true MSIM-Alice")

	attach(t, f, log, 517)
	must(t, p.Close())
	expect(t, f.dropped, phone)
	if f.state() != "my laptop false " || log.Comings() != "+-+-" {
		t.Errorf("the adapter is left as %q, after the clients %s", f.state(), log.Comings())
	}
}

func TestThePairingAgentAnswersOnlyForItsOwnAdapter(t *testing.T) {
	f, o := newFake(t), options(t)
	o.Pairing = "numeric"
	_, log := serve(t, o)
	agent := f.conn.Object(f.characteristic("to").Destination(), "/org/meshbench/agent")
	must(t, agent.Call("org.bluez.Agent1.RequestConfirmation", 0, phone, uint32(42)).Err)
	log.AwaitWarning(t, "accepted 000042")
	for method, args := range map[string][]any{
		"RequestAuthorization": {dbus.ObjectPath("/org/bluez/hci01/dev_00_00_00_00_00_01")},
		"AuthorizeService":     {phone, "a keyboard's"},
	} {
		if err := agent.Call("org.bluez.Agent1."+method, 0, args...).Err; !bluez.Is(err, "Rejected") {
			t.Errorf("%s: %v", method, err)
		}
	}
}

func TestItComesBackAfterBluetoothdRestartsOrTheAdapterIsOff(t *testing.T) {
	f := newFake(t)
	p, log := serve(t, options(t))
	attach(t, f, log, 517)
	f.conn.Close()
	log.AwaitComings(t, "+-")
	log.AwaitWarning(t, "BlueZ is not running")
	f.start()
	log.AwaitWarning(t, "on the air again")
	awaitState(t, f, "MSIM-Alice false MSIM-Alice")
	attach(t, f, log, 517)

	f.set("Powered", false)
	log.AwaitWarning(t, "hci0 is off")
	f.set("Powered", true)
	testenv.Eventually(t, "a second return", func() bool { return strings.Count(fmt.Sprint(log.Warnings()), "on the air again") == 2 })
	awaitState(t, f, "MSIM-Alice false MSIM-Alice")
	must(t, p.Close())
	awaitState(t, f, "desk false ")
}

func TestSettingsThatCouldNotBePutBackAreByTheNextPeripheral(t *testing.T) {
	f, o := newFake(t), options(t)
	f.set("Alias", "my laptop")
	p, log := serve(t, o)
	f.conn.Close()
	log.AwaitWarning(t, "bluetoothd has stopped")
	if err := p.Close(); err == nil || !strings.Contains(err.Error(), `still named "MSIM-Alice"`) {
		t.Fatalf("Close: %v", err)
	}
	f.start()
	o.Name = "MSIM-Bob"
	p, _ = serve(t, o)
	must(t, p.Close())
	awaitState(t, f, "my laptop false ")
}

func TestEachRefusalNamesItsCauseAndTheRemedy(t *testing.T) {
	for _, c := range []struct {
		cause, remedy string
		kind          *apierr.Kind
		arrange       func(t *testing.T, o *ble.Options)
	}{
		{"needs the system D-Bus", "systemctl start dbus", apierr.State, func(t *testing.T, _ *ble.Options) {
			t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path="+filepath.Join(t.TempDir(), "none"))
		}},
		{"BlueZ is not running", "systemctl start bluetooth", apierr.State, func(t *testing.T, _ *ble.Options) { privateBus(t, "") }},
		{"may not use BlueZ", "usermod -aG bluetooth", apierr.Denied, func(t *testing.T, _ *ble.Options) {
			privateBus(t, `<deny send_destination="org.bluez"/>`)
			(&fakeBlueZ{t: t}).start()
		}},
		{"no Bluetooth adapter", "plug one in", apierr.State, func(t *testing.T, _ *ble.Options) {
			f := newFake(t)
			f.locked(func() { f.adapter = nil })
		}},
		{`no Bluetooth adapter "hci7"`, "has hci0", apierr.NotFound, func(t *testing.T, o *ble.Options) { newFake(t); o.Adapter = "hci7" }},
		{"hci0 is off", "--powered", apierr.State, func(t *testing.T, _ *ble.Options) { newFake(t).set("Powered", false) }},
		{"hci0 is in use", "another adapter", apierr.InUse, func(t *testing.T, o *ble.Options) { newFake(t); serve(t, *o) }},
		{"can serve only one node", "drop what it serves", apierr.InUse, func(t *testing.T, _ *ble.Options) { newFake(t).set("UUIDs", []string{"mesh"}) }},
		{"not a way of pairing", "just_works", apierr.Invalid, func(t *testing.T, o *ble.Options) { newFake(t); o.Pairing = "pin" }},
		{"cannot be advertised", "printable", apierr.Invalid, func(t *testing.T, o *ble.Options) { newFake(t); o.Name = "a\x00b" }},
	} {
		t.Run(c.cause, func(t *testing.T) {
			o := options(t)
			c.arrange(t, &o)
			_, err := ble.Serve(t.Context(), o, &transporttest.Log{})
			if !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.cause) || !strings.Contains(err.Error(), c.remedy) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestABusThatNeverAnswersIsGivenUpOn(t *testing.T) {
	dir, err := os.MkdirTemp("", "bus") // short, for a socket's path
	must(t, err)
	defer os.RemoveAll(dir)
	silent, err := net.Listen("unix", filepath.Join(dir, "socket"))
	must(t, err)
	defer silent.Close()
	t.Setenv("DBUS_SYSTEM_BUS_ADDRESS", "unix:path="+silent.Addr().String())
	if _, err := ble.Serve(t.Context(), options(t), &transporttest.Log{}); err == nil || !strings.Contains(err.Error(), "does not answer") {
		t.Errorf("got %v", err)
	}
}

func TestANameIsCutBetweenCharactersAndKeepsItsSuffix(t *testing.T) {
	if got := ble.Fit("MSIM-Dùn Phàrlain 📡📡📡", "_1a2b"); got != "MSIM-Dùn Phàrlain 📡_1a2b" {
		t.Errorf("got %q", got)
	}
	rapid.Check(t, func(t *rapid.T) {
		name := "MSIM-" + rapid.String().Draw(t, "name")
		if got := ble.Fit(name, ""); len(got) > ble.MaxName || !utf8.ValidString(got) || !strings.HasPrefix(name, got) {
			t.Fatalf("got %q", got)
		}
	})
}
