package clock

import (
	"context"
	"fmt"
	"iter"
	"runtime/debug"
)

// Block runs slow work on another goroutine, and returns when that has. The work must touch nothing of the loop's.
type Block func(work func())

// Hold is a Block for work that takes no simulated time, such as the boot of a simulated node. The instant stays
// as it is meanwhile, so the run does not depend on how long the work takes. Reads are still answered.
func (l *Loop) Hold(work func()) {
	done := make(chan error, 1)
	go func() { done <- Try(work) }()
	for {
		select {
		case caught := <-done:
			raise(caught)
			return
		case <-l.mailbox.signal:
			for do := l.mailbox.take(read); do != nil; do = l.mailbox.take(read) {
				do()
			}
		}
	}
}

// Go starts a task that waits for things outside the simulation, such as a port or a real radio. The task runs on
// the loop, from now on, but for the work that it gives its Block: the loop and its clock go on during that.
// Work that is slow must end with Life.
func (l *Loop) Go(task func(block Block)) {
	var caught error
	next, _ := iter.Pull(func(yield func(func()) bool) {
		task(func(work func()) {
			yield(work)
			raise(caught)
		})
	})
	var step func()
	step = func() {
		work, blocked := next()
		if !blocked {
			return
		}
		l.tasks++
		go func() {
			caught = Try(work)
			l.mailbox.post(resume, func() {
				l.tasks--
				step()
			})
		}()
	}
	step()
}

// Life ends when the tasks have to.
func (l *Loop) Life() context.Context { return l.life }

// FinishTasks ends Life and runs the tasks to their ends, once Run has returned.
func (l *Loop) FinishTasks() {
	l.endLife()
	for l.tasks > 0 {
		if do := l.mailbox.take(resume); do != nil {
			do()
		} else {
			<-l.mailbox.signal
		}
	}
}

// Panic is a panic that was caught on another goroutine, so that it ends one session and not the daemon.
type Panic struct {
	Value any
	Stack []byte
}

func (p *Panic) Error() string { return fmt.Sprint(p.Value) }

// Catch returns what f returns, or a *Panic.
func Catch(f func() error) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case *Panic:
			err = value
		default:
			err = &Panic{value, debug.Stack()}
		}
	}()
	return f()
}

// Try is Catch for work that returns nothing.
func Try(work func()) error {
	return Catch(func() error {
		work()
		return nil
	})
}

func raise(caught error) {
	if caught != nil {
		panic(caught)
	}
}
