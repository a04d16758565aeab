//go:build unix

package home

import (
	"os"
	"syscall"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

// CheckOwner refuses a socket's directory that belongs to someone else, who could stand in for the daemon.
// Root may use anyone's.
func CheckOwner(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && int(stat.Uid) != os.Getuid() && os.Getuid() != 0 {
		return apierr.Denied.Errorf("%s belongs to another user; set MESHBENCH_HOME to a short path of your own", dir)
	}
	return nil
}
