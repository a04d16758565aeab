//go:build linux

package hardware

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"go.uber.org/goleak"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreTopFunction("github.com/meshbenchd/meshbench/internal/child.spawnForever"))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, err error, kind *apierr.Kind, text string) {
	t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want %v with %q", err, kind, text)
	}
}

// terminal returns the radio's end of a serial port, and the port's path.
func terminal(t *testing.T) (*os.File, string) {
	radio, port, err := pty.Open()
	must(t, err)
	t.Cleanup(func() { radio.Close() })
	port.Close()
	return radio, port.Name()
}

func boot(t *testing.T, p Place) *engine.Rig {
	radio := &node{place: p}
	must(t, radio.Dial(t.Context(), func() {}))
	rig, err := engine.Boot(radio)
	must(t, err)
	t.Cleanup(rig.Halt)
	began := time.Now()
	rig.RealTime = func(uptime time.Duration) error {
		time.Sleep(time.Until(began.Add(uptime)))
		return nil
	}
	return rig
}

func TestOnARigBytesPassUnchangedInRealTimeUntilTheCableIsPulled(t *testing.T) {
	radio, path := terminal(t)
	start, rig := time.Now(), boot(t, Place{Port: path})
	var every []byte
	for b := range 256 {
		every = append(every, byte(b))
	}
	rig.Write(every)
	_, err := io.CopyN(radio, radio, int64(len(every)))
	must(t, err)
	_, err = rig.RunUntil(time.Minute, func() bool { return len(rig.Output) >= len(every) })
	must(t, errors.Join(err, rig.Run(50*time.Millisecond)))
	if !bytes.Equal(rig.Output, every) || time.Since(start) < rig.Now() || rig.Radio().Valid() {
		t.Errorf("got %x at %v after %v, on the radio %v", rig.Output, rig.Now(), time.Since(start), rig.Radio())
	}
	radio.Close()
	expectError(t, rig.Run(time.Minute), apierr.Unavailable, "cable at "+path+" was unplugged")
}

func TestARadioThatTakesNoBytesFailsAndStallsNothing(t *testing.T) {
	_, path := terminal(t)
	rig := boot(t, Place{Port: path})
	for range 10_000 {
		rig.Write(make([]byte, 100))
	}
	expectError(t, rig.Run(time.Minute), apierr.Unavailable, "has stopped taking bytes")
}

func TestAPortThatCannotBeUsedIsNamedWithTheWayOut(t *testing.T) {
	_, busy := terminal(t)
	boot(t, Place{Port: busy})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	listener.Close()
	for _, c := range []struct {
		place Place
		kind  *apierr.Kind
		text  string
	}{
		{Place{}, apierr.Invalid, "meshctl ports"},
		{Place{Addr: "radio"}, apierr.Invalid, "HOST:PORT"},
		{Place{Port: busy, Baud: 1200}, apierr.Invalid, "bootloader"},
		{Place{Port: busy}, apierr.InUse, fmt.Sprintf("(pid %d)", os.Getpid())},
		{Place{Port: filepath.Join(t.TempDir(), "ttyUSB9")}, apierr.NotFound, "plug the radio in"},
		{Place{Port: t.TempDir()}, apierr.Invalid, "not a serial port"},
		{Place{Addr: listener.Addr().String()}, apierr.Unavailable, "no radio answers"},
	} {
		err := c.place.Check()
		if err == nil {
			_, err = Dial(t.Context(), c.place, func() {})
		}
		expectError(t, err, c.kind, c.text)
	}
}

func TestAPortThatThisUserMayNotOpenSaysHowToGetIt(t *testing.T) {
	_, path := terminal(t)
	must(t, os.Chmod(path, 0))
	err := explain(path, fs.ErrPermission) // root opens anything
	if os.Geteuid() != 0 {
		_, err = Dial(t.Context(), Place{Port: path}, func() {})
	}
	expectError(t, err, apierr.Denied, "sudo chown $USER "+path)
}

func TestPortsAreListedFromSysfsWithRadiosFirst(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for name, content := range map[string]string{
		"sys/usb/1-1/idVendor": "10c4\n", "sys/usb/1-1/idProduct": "ea60\n", "sys/usb/1-1/serial": "0001\n", "sys/usb/1-1/1-1:1.0/ttyUSB0/port_number": "0",
		"sys/usb/1-2/idVendor": "1546\n", "sys/usb/1-2/idProduct": "01a8\n", "sys/usb/1-2/product": "GNSS receiver\n", "sys/usb/1-2/1-2:1.0/bInterfaceClass": "02",
		"sys/class/tty/ttyUSB0/device": "-> sys/usb/1-1/1-1:1.0/ttyUSB0", "sys/class/tty/ttyACM0/device": "-> sys/usb/1-2/1-2:1.0",
		"sys/class/tty/ttyS1/device": "-> sys", "sys/class/tty/ttyS1/type": "0\n", "sys/class/tty/tty1/dev": "4:1",
		"dev/ttyUSB0": "", "dev/ttyACM0": "", "dev/serial/by-id/usb-CP2102_0001": "-> dev/ttyUSB0",
	} {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		if target, link := strings.CutPrefix(content, "-> "); link {
			must(t, os.Symlink(filepath.Join(root, target), path))
		} else {
			must(t, os.WriteFile(path, []byte(content), 0o600))
		}
	}
	ports, err := portsUnder(root)
	must(t, err)
	var got string
	for _, p := range judge(ports) {
		got += strings.ReplaceAll(fmt.Sprintln(p.Path, p.UsbId, p.Description, p.LikelyRadio, p.StablePath+p.Problem), root, "")
	}
	if want := "/dev/ttyUSB0 10c4:ea60 Silicon Labs CP210x true /dev/serial/by-id/usb-CP2102_0001\n/dev/ttyACM0 1546:01a8 GNSS receiver false \n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestOnlyOnePortOfOneHubIsEverSwitched(t *testing.T) {
	for _, h := range []Hub{{"1-1", 0}, {"", 2}, {"1-1 -a off", 2}, {"-f", 2}, {"1-1", 15}} {
		expectError(t, h.Check(), apierr.Invalid, "`uhubctl` lists them")
	}
	hub, dir := Hub{"1-1.4", 2}, t.TempDir()
	must(t, hub.Check())
	t.Setenv("PATH", dir)
	expectError(t, hub.Switch(t.Context(), true), apierr.State, "install the uhubctl package")
	for script, want := range map[string]string{
		`test "$*" = "-l 1-1.4 -p 2 -a off" && echo "  Port 2: 0000 off"`:        "",
		`echo "Sent power off request"`:                                          "has no port 2",
		`echo "There were permission problems while accessing USB." >&2; exit 1`: "udev rule",
		`echo "No compatible devices detected at location 1-1.4!" >&2; exit 1`:   "No compatible devices",
	} {
		must(t, os.WriteFile(filepath.Join(dir, "uhubctl"), []byte("#!/bin/sh\n"+script), 0o700))
		if err := hub.Switch(t.Context(), false); (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", script, err)
		}
	}
}
