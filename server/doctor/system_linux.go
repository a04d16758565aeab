package doctor

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// What a mesh of a thousand native nodes, recorded for some hours, is safe with.
const (
	enoughFiles     = 8192
	enoughProcesses = 2048
	enoughDiskMiB   = 1024
)

func (r *report) systemLimits() {
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil {
		r.expect(
			limit.Cur >= enoughFiles,
			"open files",
			fmt.Sprintf("%d, of which each native node takes 3", limit.Cur),
			fmt.Sprintf(
				"for a large mesh, raise nofile to %d in /etc/security/limits.conf, or LimitNOFILE in the service",
				enoughFiles,
			),
		)
	}
	if unix.Getrlimit(unix.RLIMIT_NPROC, &limit) == nil {
		most, _ := strconv.ParseUint(r.read("/sys/fs/cgroup/pids.max"), 10, 64) // 0 for "max", or outside a container
		if most == 0 || most > limit.Cur {
			most = limit.Cur
		}
		r.expect(
			most >= enoughProcesses,
			"processes",
			fmt.Sprintf("%d, of which each native node takes 1", min(most, 1<<22)),
			fmt.Sprintf(
				"for a large mesh, raise nproc to %d in /etc/security/limits.conf, or the container's --pids-limit",
				enoughProcesses,
			),
		)
	}
	var disk unix.Statfs_t
	if unix.Statfs(r.Home, &disk) == nil {
		free := disk.Bavail * uint64(disk.Bsize) >> 20
		r.expect(
			free >= enoughDiskMiB,
			"disk",
			fmt.Sprintf("%d MiB free for recordings", free),
			"make room, or point MESHBENCH_HOME at a larger disk",
		)
	}
}

func (r *report) read(path string) string {
	data, _ := os.ReadFile(filepath.Join(r.Root, path))
	return strings.TrimSpace(string(data))
}

// usurper warns if a program is running that takes radios' ports for its own.
func (r *report) usurper(program, harm, fix string) {
	processes, _ := os.ReadDir(filepath.Join(r.Root, "proc"))
	for _, p := range processes {
		if _, err := strconv.Atoi(p.Name()); err == nil && r.read("/proc/"+p.Name()+"/comm") == program {
			r.expect(false, program, harm, fix)
			return
		}
	}
}

// mayCapture reports whether a program has CAP_NET_RAW when this user runs it.
func mayCapture(path string) bool {
	caps := make([]byte, 24) // a version, then the low bits of the permitted set
	_, err := unix.Getxattr(path, "security.capability", caps)
	return os.Geteuid() == 0 || err == nil && binary.LittleEndian.Uint32(caps[4:])&(1<<unix.CAP_NET_RAW) != 0
}
