package mcp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// caller is one client's use of a daemon, with the sessions that it has started.
type caller struct {
	daemon *meshbench.Workbench

	mu     sync.Mutex
	opened []*meshbench.Workbench // oldest first
}

func (c *caller) open(ctx context.Context, spec *pb.SessionSpec) (*pb.Session, error) {
	wb, err := c.daemon.Open(ctx, meshbench.Spec(cmp.Or(spec, &pb.SessionSpec{})))
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.opened = append(c.opened, wb)
	return wb.Started(), nil
}

// current returns where a call goes that names no session: the newest that the client opened, even once
// it has ended, so that the call never strays into someone else's.
func (c *caller) current() *meshbench.Workbench {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.opened) == 0 {
		return c.daemon
	}
	return c.opened[len(c.opened)-1]
}

func (c *caller) endSessions() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, wb := range slices.Backward(c.opened) {
		err = errors.Join(err, wb.Close())
	}
	return err
}
