//go:build unix

package hardware

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"

	"go.bug.st/serial"
	"golang.org/x/sys/unix"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// serialPort is set up and held exclusively through the library, and read through a file of its own:
// the library waits with select(2), which cannot take the high descriptors of a daemon with many nodes.
type serialPort struct {
	*os.File
	settings serial.Port
}

func openSerial(path string, baud int) (io.ReadWriteCloser, error) {
	device, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, explain(path, err)
	}
	if info, err := os.Stat(device); err == nil && info.Mode()&os.ModeCharDevice == 0 {
		return nil, apierr.Invalid.Errorf("%s is not a serial port; `meshctl ports` lists them", path)
	}
	if user := userOf(device); user != "" {
		return nil, errBusy(path, user)
	}
	fd, err := unix.Open(device, unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, explain(path, err)
	}
	port := serialPort{File: os.NewFile(uintptr(fd), device)}
	err = unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB)
	if err == nil {
		port.settings, err = serial.Open(device, &serial.Mode{BaudRate: baud})
	}
	if err != nil {
		port.File.Close()
		return nil, explain(path, err)
	}
	return port, nil
}

// Close drops what is unsent, or the kernel would wait 30 s for a radio that has hung.
func (p serialPort) Close() error {
	return cmp.Or(p.settings.ResetOutputBuffer(), p.settings.Close(), p.File.Close())
}

// userOf names a process that has a device open, as far as /proc tells. Few programs lock a port.
func userOf(device string) string {
	open, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, fd := range open {
		if target, _ := os.Readlink(fd); target == device {
			process := filepath.Dir(filepath.Dir(fd))
			name, _ := os.ReadFile(filepath.Join(process, "comm"))
			return fmt.Sprintf("%q (pid %s)", strings.TrimSpace(string(name)), filepath.Base(process))
		}
	}
	return ""
}

// access returns an error if this user cannot open a port, without opening it, which restarts some boards.
func access(path string) error {
	if err := unix.Access(path, unix.R_OK|unix.W_OK); err != nil {
		return explain(path, err)
	}
	return nil
}

func accessFix(path string) string {
	if info, err := os.Stat(path); err == nil && info.Mode()&0o060 == 0o060 {
		if group, err := user.LookupGroupId(fmt.Sprint(info.Sys().(*syscall.Stat_t).Gid)); err == nil && group.Gid != "0" {
			return fmt.Sprintf("run `sudo usermod -aG %s $USER` and log in again", group.Name)
		}
	}
	return "give it to a group of yours with a udev rule, or for now run `sudo chown $USER " + path + "`"
}
