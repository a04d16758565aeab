//go:build unix

package pty_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/transports/pty"
	"github.com/meshbenchd/meshbench/transports/transporttest"
)

func TestPyserialAndMeshcoreSetTheModemLinesAndTalk(t *testing.T) {
	received := make(chan []byte, 300)
	log := &transporttest.Log{OnReceived: func(data []byte) { received <- data }}
	e, err := pty.Open(filepath.Join(t.TempDir(), "node"), log)
	if err != nil {
		t.Fatal(err)
	}
	defer close(received)
	defer e.Close()
	go func() {
		for data := range received {
			e.Send(data)
		}
	}()

	app := testenv.Python(t, "testdata/clients.py", e.Addr())
	app.Env = append(os.Environ(), "PYTHONPATH="+pty.PythonPath(e.Addr()))
	if out, err := app.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	log.AwaitComings(t, "+-+-")
}
