//go:build amd64 || arm64

package preload

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/meshbenchd/meshbench/nodes/process"
)

//go:embed lib
var libraries embed.FS

var loaded = struct {
	sync.Mutex
	files map[string]*os.File
}{files: map[string]*os.File{}}

// library returns a build of the library as a file in memory, which all children share. So nothing is left on the
// disk, and it does not matter whether programs may be run from there.
func library(name string) (*os.File, error) {
	loaded.Lock()
	defer loaded.Unlock()
	if file := loaded.files[name]; file != nil {
		return file, nil
	}
	code, err := libraries.ReadFile("lib/" + name + ".so")
	if err != nil {
		return nil, err
	}
	file, err := memoryFile("meshbench-preload.so", code)
	if err == nil {
		loaded.files[name] = file
	}
	return file, err
}

func memoryFile(name string, data []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), name)
	if _, err := file.Write(data); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// child is a process with the library in it.
type child struct {
	process *process.Process
	page    *page
	memory  []byte
	// bell blocks in the kernel, which is quicker than a detour through Go's poller.
	bell int
}

func startChild(c Config) (*child, error) {
	ch := &child{bell: -1}
	cmd := exec.Command(c.Path, c.Args...)
	cmd.Dir, cmd.Env, cmd.Stdin = c.Dir, environment(), strings.NewReader(c.Input)
	if err := ch.start(cmd); err != nil {
		ch.stop()
		return nil, err
	}
	if err := ch.await(); err != nil {
		return nil, err
	}
	if ch.page.op != opHello || int(ch.page.arg[0]) != len(ch.memory) {
		return nil, ch.fail(errors.New("has a preload library that is out of date; run `make generate`"))
	}
	return ch, nil
}

// environment has nothing of the daemon's that could change a run, but for where the program's libraries are.
func environment() []string {
	return []string{
		"LD_PRELOAD=/proc/self/fd/5", "LD_LIBRARY_PATH=" + os.Getenv("LD_LIBRARY_PATH"), "HOME=.", "TZ=UTC0",
	}
}

// start passes the process the bell, the page and the library as descriptors 3, 4 and 5.
func (ch *child) start(cmd *exec.Cmd) error {
	code, err := library(runtime.GOARCH)
	if err != nil {
		return process.NotStarted(err)
	}
	bell, err := ch.makeBell()
	if err != nil {
		return process.NotStarted(err)
	}
	defer bell.Close()
	memory, shared, err := sharedMemory(unsafe.Sizeof(page{}))
	if err != nil {
		return process.NotStarted(err)
	}
	defer shared.Close()
	ch.memory, ch.page = memory, (*page)(unsafe.Pointer(unsafe.SliceData(memory)))
	cmd.ExtraFiles = []*os.File{bell, shared, code}
	ch.process, err = process.Start(cmd, nil)
	return err
}

// makeBell returns the process's end.
func (ch *child) makeBell() (*os.File, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ch.bell = ends[0]
	timeout := unix.NsecToTimeval(process.LookEvery.Nanoseconds())
	if err := unix.SetsockoptTimeval(ch.bell, unix.SOL_SOCKET, unix.SO_RCVTIMEO, &timeout); err != nil {
		_ = unix.Close(ends[1])
		return nil, err
	}
	return os.NewFile(uintptr(ends[1]), "bell"), nil
}

// sharedMemory returns zeros, and the file by which a process maps them.
func sharedMemory(size uintptr) ([]byte, *os.File, error) {
	file, err := memoryFile("meshbench-page", nil)
	if err != nil {
		return nil, nil, err
	}
	var memory []byte
	err = file.Truncate(int64(size))
	if err == nil {
		memory, err = unix.Mmap(int(file.Fd()), 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return memory, file, nil
}

// takeTurns lets the program run until its next call.
func (ch *child) takeTurns() error {
	// The socket is empty, so this fails only if the process has ended, which the read then shows.
	_, _ = unix.SendmsgN(ch.bell, []byte{0}, nil, nil, unix.MSG_NOSIGNAL)
	return ch.await()
}

func (ch *child) await() error {
	err := ch.process.Await(func() error {
		var ring [1]byte
		for {
			n, err := unix.Read(ch.bell, ring[:])
			switch {
			case n == len(ring):
				return nil
			case errors.Is(err, unix.EAGAIN):
				return os.ErrDeadlineExceeded
			case !errors.Is(err, unix.EINTR):
				return io.EOF
			}
		}
	})
	if errors.Is(err, io.EOF) && ch.process.Exit().Success() {
		err = ErrDone
	} else if errors.Is(err, io.EOF) {
		err = fmt.Errorf("ended (%v)", ch.process.Exit())
	}
	if err != nil {
		return ch.fail(err)
	}
	return nil
}

// fail stops the process, and returns why it failed with its last output.
func (ch *child) fail(err error) error {
	err = ch.process.Fail(err)
	ch.stop()
	return err
}

func (ch *child) stop() {
	if ch.process != nil {
		ch.process.Stop()
	}
	if ch.bell >= 0 {
		_ = unix.Close(ch.bell)
	}
	if ch.memory != nil {
		_ = unix.Munmap(ch.memory)
	}
	*ch = child{bell: -1, page: &page{}}
}
