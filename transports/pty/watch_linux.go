package pty

import (
	"encoding/binary"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// watch learns from inotify that a terminal has been opened, of which its master end is told nothing.
type watch struct {
	id     int
	opened chan struct{}
}

// watcher is the process's one inotify instance, since a user may have only 128. It is open while it has users.
var watcher struct {
	sync.Mutex
	fd      int
	file    *os.File
	waiting map[int]chan struct{}
}

func (t *terminal) startWatch() (err error) {
	watcher.Lock()
	defer watcher.Unlock()
	if watcher.file == nil {
		if watcher.fd, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err != nil {
			return fmt.Errorf("inotify: %w; raise fs.inotify.max_user_instances", err)
		}
		watcher.file, watcher.waiting = os.NewFile(uintptr(watcher.fd), "inotify"), map[int]chan struct{}{}
		go announce(watcher.file, watcher.waiting)
	}
	if t.id, err = unix.InotifyAddWatch(watcher.fd, t.name, unix.IN_OPEN|unix.IN_ONESHOT); err != nil {
		closeIdleWatcher()
		return fmt.Errorf("inotify: %w; raise fs.inotify.max_user_watches", err)
	}
	t.opened = make(chan struct{}, 1)
	watcher.waiting[t.id] = t.opened
	return nil
}

func (t *terminal) stopWatch() {
	watcher.Lock()
	defer watcher.Unlock()
	_, _ = unix.InotifyRmWatch(watcher.fd, uint32(t.id)) // fails for one that has fired
	delete(watcher.waiting, t.id)
	closeIdleWatcher()
}

func closeIdleWatcher() {
	if len(watcher.waiting) == 0 {
		go watcher.file.Close() // the kernel takes milliseconds over it
		watcher.file = nil
	}
}

func announce(file *os.File, waiting map[int]chan struct{}) {
	for {
		var event unix.InotifyEvent // that of a watched file has no name after it
		if binary.Read(file, binary.NativeEndian, &event) != nil {
			return
		}
		watcher.Lock()
		if opened := waiting[int(event.Wd)]; opened != nil && event.Mask&unix.IN_OPEN != 0 {
			opened <- struct{}{}
		}
		watcher.Unlock()
	}
}

// await waits for a client to open the terminal, or returns false once stop is closed.
func (t *terminal) await(stop <-chan struct{}) bool {
	select {
	case <-t.opened:
		return true
	case <-stop:
		return false
	}
}
