// Package ble serves a node as a Bluetooth LE peripheral, through BlueZ. One frame is one
// notification, or one read, and one write is one frame.
package ble

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/meshbenchd/meshbench/transports"
)

// setupTime is how long bluetoothd gets to take the service and the advertisement.
const setupTime = 10 * time.Second

// Peripheral is a transports.Endpoint whose address is its advertised name.
type Peripheral struct {
	*transports.ClientSlot
	options Options
	pairing pairing
	handler transports.Handler
	lease   *lease // of the adapter, from the first registration on

	mtu, battery atomic.Int32
	cut          atomic.Uint64
	refused      atomic.Bool
	changed      chan struct{} // refused or battery has changed

	stop    context.CancelFunc
	running sync.WaitGroup
	closed  error
}

// Serve returns once the peripheral is advertising. It goes on across restarts of bluetoothd.
func Serve(ctx context.Context, o Options, h transports.Handler) (*Peripheral, error) {
	pairing, err := o.check()
	if err != nil {
		return nil, err
	}
	p := &Peripheral{
		ClientSlot: transports.NewClientSlot(h),
		options:    o,
		pairing:    pairing,
		handler:    h,
		changed:    make(chan struct{}, 1),
	}
	p.Set(transports.Conditions{Battery: o.Battery})
	r, err := p.register(ctx)
	if err != nil {
		p.Shut()
		p.lease.release()
		return nil, err
	}
	ctx, p.stop = context.WithCancel(context.Background())
	p.running.Go(func() { p.run(ctx, r) })
	return p, nil
}

// run keeps the peripheral registered until ctx ends, then takes it away.
func (p *Peripheral) run(ctx context.Context, r *registration) {
	defer p.lease.release()
	for {
		select {
		case <-p.changed:
			if err := r.update(ctx); err != nil && ctx.Err() == nil {
				r.lose(err)
			}
		case <-r.life.Done():
			p.handler.Warn(fmt.Sprintf("%s is off the air until Bluetooth is back: %v", p.Addr(), context.Cause(r.life)))
			p.Reset()
			_ = r.withdraw() // the lease's file keeps what could not be put back
			r = p.recover(ctx)
			if r == nil {
				p.Shut()
				p.closed = p.lease.outstanding()
				return
			}
			p.handler.Warn(p.Addr() + " is on the air again")
		case <-ctx.Done():
			p.Shut()
			p.closed = r.withdraw()
			return
		}
	}
}

// recover registers again as soon as that can be done, or returns nil once ctx has ended.
func (p *Peripheral) recover(ctx context.Context) *registration {
	for last := ""; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(250 * time.Millisecond):
		}
		r, err := p.register(ctx)
		if err == nil {
			return r
		}
		if err.Error() != last && !errors.Is(err, context.Canceled) {
			last = err.Error()
			p.handler.Warn(fmt.Sprintf("%s is waiting: %v", p.Addr(), err))
		}
	}
}

func (p *Peripheral) poke() {
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// Addr implements transports.Endpoint.
func (p *Peripheral) Addr() string { return p.options.Name }

// Set implements transports.Endpoint. A peripheral that refuses, or whose node is off, ends its link
// and does not advertise.
func (p *Peripheral) Set(c transports.Conditions) {
	c.Refuse = c.Refuse || c.Off
	p.mtu.Store(int32(c.MTU))
	changed := p.refused.Swap(c.Refuse) != c.Refuse
	p.ClientSlot.Set(c)
	if c.Battery != nil {
		level := int32(min(*c.Battery, 100))
		changed = p.battery.Swap(level) != level || changed
	}
	if changed {
		p.poke()
	}
}

// CutFrames implements transports.Endpoint.
func (p *Peripheral) CutFrames() uint64 { return p.cut.Load() }

// Close implements transports.Endpoint, and puts the adapter's settings back.
// With a client it takes the two seconds in which BlueZ ends a link.
func (p *Peripheral) Close() error {
	p.stop()
	p.running.Wait()
	return p.closed
}
