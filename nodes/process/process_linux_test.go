package process_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/nodes/process"
)

func start(t *testing.T, script string, onEnd func()) *process.Process {
	t.Helper()
	p, err := process.Start(exec.Command("sh", "-c", script), onEnd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Stop)
	return p
}

func TestAProcessThatEndsGivesItsStatusAndTheEndOfItsOutput(t *testing.T) {
	ended := make(chan struct{})
	p := start(t, "seq 1000; echo it broke >&2; exit 7", func() { close(ended) })
	<-ended
	if code := p.Exit().ExitCode(); code != 7 {
		t.Errorf("the status is %d", code)
	}
	reason := errors.New("ended")
	err := p.Fail(reason)
	if !errors.Is(err, reason) || !strings.HasSuffix(err.Error(), `\n1000\nit broke"`) || len(err.Error()) > 600 {
		t.Errorf("the error is %v", err)
	}
}

func TestStopEndsWhatTheProcessStarted(t *testing.T) {
	ready, ended := filepath.Join(t.TempDir(), "ready"), make(chan struct{})
	p := start(t, "sleep 300 & touch '"+ready+"'; wait", func() { close(ended) })
	err := p.Await(func() error {
		if _, err := os.Stat(ready); err != nil {
			return timeOut()
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	p.Stop()
	<-ended // the sleeper holds the output for as long as it lives
}

func timeOut() error {
	time.Sleep(process.LookEvery)
	return os.ErrDeadlineExceeded
}

func TestAwaitGivesUpOnAProcessThatWasStopped(t *testing.T) {
	err := start(t, "kill -s STOP $$", nil).Await(timeOut)
	if err == nil || err.Error() != "hangs: its process was stopped" {
		t.Errorf("the error is %v", err)
	}
}

func TestAProgramThatCannotBeStartedIsNotNamedByItsPath(t *testing.T) {
	_, err := process.Start(exec.Command(filepath.Join(t.TempDir(), "none")), nil)
	if !errors.Is(err, os.ErrNotExist) || err.Error() != "cannot be started: no such file or directory" {
		t.Errorf("the error is %v", err)
	}
}
