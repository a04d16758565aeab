package btsnoop

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/meshbenchd/meshbench/internal/child"
	"github.com/meshbenchd/meshbench/proto/apierr"
)

// Capture is a running btmon. It is a program of its own so that only it needs the right to watch the adapters.
type Capture struct {
	Path string

	stop   context.CancelFunc
	done   chan struct{}
	failed error // set before done is closed, if btmon ended by itself
}

// Start captures every adapter's traffic to a new file, which only its owner can read, since pairing keys end up in it.
func Start(ctx context.Context, path string) (*Capture, error) {
	if runtime.GOOS != "linux" {
		return nil, apierr.Unsupported.Errorf("a capture needs BlueZ's btmon, which is Linux only")
	}
	if !filepath.IsAbs(path) {
		return nil, apierr.Invalid.Errorf("give the capture's absolute path, not %q", path)
	}
	btmon, err := exec.LookPath("btmon")
	if err != nil {
		return nil, apierr.State.Errorf("btmon is not on PATH; install the bluez package")
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil, apierr.InUse.Errorf("%s exists already; remove it, or choose another path", path)
	} else if err != nil {
		return nil, apierr.Invalid.Errorf("cannot create the capture: %w", err)
	}
	file.Close()

	c := &Capture{Path: path, done: make(chan struct{})}
	life, stop := context.WithCancel(context.Background())
	c.stop = stop
	go c.run(life, btmon)
	if err := c.await(ctx); err != nil {
		_ = c.Stop() // err tells why
		return nil, errors.Join(err, os.Remove(path))
	}
	return c, nil
}

func (c *Capture) run(life context.Context, btmon string) {
	defer close(c.done)
	var complaints bytes.Buffer
	cmd := exec.CommandContext(life, btmon, "--write", c.Path)
	// With a pipe for its output it ends at the next packet after this process, even where
	// its capabilities have made the kernel forget to end it.
	cmd.Stdout, cmd.Stderr = io.Discard, &complaints
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 3*time.Second
	err := child.Start(cmd)
	if err == nil {
		err = cmd.Wait()
	}
	switch said := strings.TrimSpace(complaints.String()); {
	case life.Err() != nil:
	case strings.Contains(said, "not permitted") || strings.Contains(said, "Permission denied"):
		c.failed = apierr.Denied.Errorf("btmon may not watch the adapters; run `sudo setcap cap_net_raw+ep %s`", btmon)
	default:
		c.failed = apierr.State.Errorf("btmon ended by itself (%v): %.200q; `meshctl doctor` checks Bluetooth", err, said)
	}
}

// await waits for the first record. The kernel sends one to each new watcher, to introduce itself.
func (c *Capture) await(ctx context.Context) error {
	for limit := time.After(10 * time.Second); ; {
		if info, err := os.Stat(c.Path); err == nil && info.Size() > fileHeader {
			return nil
		}
		select {
		case <-c.done:
			return c.failed
		case <-ctx.Done():
			return ctx.Err()
		case <-limit:
			return apierr.Timeout.Errorf("btmon wrote nothing in 10 s; try `btmon` by hand")
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Stop ends the capture. It returns an error if btmon had ended before, so that the file lacks what followed.
func (c *Capture) Stop() error {
	c.stop()
	<-c.done
	return c.failed
}
