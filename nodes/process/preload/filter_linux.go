//go:build amd64 || arm64

package preload

import (
	"encoding/binary"
	"sync"

	"golang.org/x/sys/unix"
)

// forbidden are the system calls that libc could make for a program without going through the library.
var forbidden = []uint32{
	unix.SYS_SOCKET, unix.SYS_EXECVE, unix.SYS_EXECVEAT, unix.SYS_REBOOT,
	unix.SYS_SETTIMEOFDAY, unix.SYS_CLOCK_SETTIME, unix.SYS_ADJTIMEX, unix.SYS_CLOCK_ADJTIME,
}

// filter returns a seccomp program that fails them with EPERM.
var filter = sync.OnceValue(func() []byte {
	program := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}} // the call's number
	for _, number := range forbidden {
		program = append(program,
			unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: number, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)})
	}
	program = append(program, unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW})
	data, _ := binary.Append(nil, binary.NativeEndian, program) // its size is fixed
	return data
})

func hasCapabilities(program string) bool {
	size, err := unix.Getxattr(program, "security.capability", nil)
	return err == nil && size > 0
}
