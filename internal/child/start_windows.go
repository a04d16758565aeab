package child

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// job holds every child, and what they start. Windows ends its processes when the last handle to it closes,
// as this program ends.
var job = sync.OnceValues(func() (windows.Handle, error) {
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(handle, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return handle, err
})

func startApart(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
	return spawn(cmd)
}

// startTree leaves what the command has started to end with this process.
func startTree(cmd *exec.Cmd, _ bool) (sweep func(), err error) { return func() {}, spawn(cmd) }

func spawn(cmd *exec.Cmd) error {
	handle, err := job()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	_ = cmd.Process.WithHandle(func(process uintptr) {
		err = windows.AssignProcessToJobObject(handle, windows.Handle(process))
	})
	if err != nil {
		kill(cmd.Process)
		_ = cmd.Wait()
	}
	return err
}

func kill(p *os.Process) { _ = p.Kill() }
