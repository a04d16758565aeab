package main

import (
	"bufio"
	"encoding/binary"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/meshbenchd/meshbench/internal/testapp"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

func TestServeGivesAnAppEchoAmongItsContactsAndEchoAnswers(t *testing.T) {
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		app := testapp.Dial(t, serveDefaultMesh(t, firmware))
		count := binary.LittleEndian.Uint32(app.Ask(wire.CmdGetContacts)[1:])
		contacts := map[string]wire.PublicKey{}
		for range count {
			contact, _ := wire.ParseContact(app.Await(wire.RespContact))
			contacts[contact.Name] = contact.Key
		}
		echo, listed := contacts["Echo"]
		if app.Await(wire.RespEndOfContacts); !listed {
			t.Fatalf("the contacts are %v", contacts)
		}
		// The mesh has traffic of its own, which costs one try in five, so the app tries again as a user would.
		for range 10 {
			if pingIsAnswered(t, app, echo.Prefix()) {
				return
			}
		}
		t.Error("no message to Echo was both acknowledged and answered")
	})
}

// pingIsAnswered sends a direct message, and reports whether its ACK and its echo come in 40 s by the node's clock.
func pingIsAnswered(t *testing.T, app *testapp.App, echo wire.Prefix) bool {
	t.Helper()
	var acked, answered bool
	ask := func(command []byte) []byte {
		for app.Send(command); ; {
			frame := app.Next()
			acked = acked || wire.Code(frame[0]) == wire.PushSendConfirmed
			if !wire.Code(frame[0]).Push() {
				return frame
			}
		}
	}
	clock := func() uint32 { return binary.LittleEndian.Uint32(ask(wire.CmdGetDeviceTime.Frame())[1:]) }
	sent := clock()
	ping := wire.Outgoing{To: echo, Text: wire.Text{Timestamp: sent, Text: "ping"}}
	ask(ping.Encode())
	testenv.Eventually(t, "the echo, or the end of its time", func() bool {
		m, _ := wire.ParseIncoming(ask(wire.CmdSyncNextMessage.Frame()))
		answered = answered || m.From == echo && m.Text.Text == "Echo: ping"
		return acked && answered || clock() > sent+40
	})
	return acked && answered
}

// serveDefaultMesh runs `meshctl serve` until the test ends, and returns the address that it prints.
func serveDefaultMesh(t *testing.T, firmware string) string {
	t.Helper()
	cmd := exec.Command("meshctl", "serve", "--firmware", firmware, "--http", "off", "--speed", "10")
	cmd.Env = append(os.Environ(), "MESHBENCH_HOME="+t.TempDir())
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if cmd.Process.Signal(os.Interrupt) != nil {
			_ = cmd.Process.Kill()
		}
		_ = cmd.Wait()
	})
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if addr, ok := strings.CutPrefix(lines.Text(), "tcp  "); ok {
			return addr
		}
	}
	t.Fatal("meshctl serve printed no address")
	return ""
}
