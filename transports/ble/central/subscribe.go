package central

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"strings"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports/ble/bluez"
)

const (
	maxWaiting       = 4096
	maxSubscriptions = 32
)

// subscription keeps one characteristic's notifications. BlueZ ties it to a connection to the bus,
// so it has one of its own, which closes when the device goes.
type subscription struct {
	bus     *bluez.Bus
	values  chan []byte
	dropped atomic.Uint32
	life    context.Context
}

func (p *peer) subscribe(ctx context.Context, uuid string) (*subscription, error) {
	path, err := p.characteristic(uuid, "notify", "indicate")
	if err != nil {
		return nil, err
	}
	life, end := context.WithCancel(context.Background())
	s := &subscription{values: make(chan []byte, maxWaiting), life: life}
	s.bus, err = bluez.Dial(ctx, bluez.Events{
		Changed: func(at dbus.ObjectPath, _ string, values bluez.Values) {
			if value, ok := values["Value"].Value().([]byte); ok && at == path {
				s.keep(value)
			} else if at == p.path && values["Connected"].Value() == false {
				end()
			}
		},
		Removed: func(at dbus.ObjectPath, _ string) {
			if at == path {
				end()
			}
		},
	})
	if err != nil {
		end()
		return nil, err
	}
	context.AfterFunc(s.bus.Context(), end)
	context.AfterFunc(life, func() { s.bus.Close() })
	own := &peer{&view{s.bus, p.all, p.adapter}, p.path, p.name}
	if err := own.use(ctx, path, "StartNotify").Err; err != nil {
		s.bus.Close()
		return nil, err
	}
	return s, nil
}

func (s *subscription) keep(value []byte) {
	select {
	case s.values <- value:
	default:
		s.dropped.Add(1)
	}
}

// next returns the next notification, or false if none comes within the wait.
func (s *subscription) next(ctx context.Context, wait time.Duration) ([]byte, bool) {
	select {
	case value := <-s.values:
		return value, true
	case <-s.life.Done():
	case <-ctx.Done():
	case <-time.After(wait):
	}
	select {
	case value := <-s.values:
		return value, true
	default:
		return nil, false
	}
}

// BleSubscribe implements pb.HostServer.
func (c *Central) BleSubscribe(ctx context.Context, req *pb.BleSubscribeRequest) (*pb.BleSubscribeResponse, error) {
	p, err := c.connected(ctx, req)
	if err != nil {
		return nil, err
	}
	s, err := p.subscribe(ctx, req.Characteristic)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.subscriptions == nil {
		c.subscriptions = map[string]*subscription{}
	}
	for id, old := range c.subscriptions {
		if len(c.subscriptions) >= maxSubscriptions && old.life.Err() != nil {
			delete(c.subscriptions, id)
		}
	}
	if len(c.subscriptions) >= maxSubscriptions {
		s.bus.Close()
		return nil, apierr.Limit.Errorf(
			"there are %d subscriptions already; end one, or disconnect its device",
			maxSubscriptions,
		)
	}
	id := strings.ToLower(rand.Text()[:8])
	c.subscriptions[id] = s
	return &pb.BleSubscribeResponse{Subscription: id}, nil
}

func (c *Central) subscription(id string, remove bool) (*subscription, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s := c.subscriptions[id]
	if s == nil {
		return nil, apierr.NotFound.Errorf("there is no subscription %q; `host.ble_subscribe` starts one", id)
	}
	if remove {
		delete(c.subscriptions, id)
	}
	return s, nil
}

// BleNotifications implements pb.HostServer.
func (c *Central) BleNotifications(
	ctx context.Context,
	req *pb.BleNotificationsRequest,
) (*pb.BleNotificationsResponse, error) {
	s, err := c.subscription(req.Subscription, false)
	if err != nil {
		return nil, err
	}
	const batch = 1024 // of the longest values, this many stay within a gRPC message
	list := &pb.BleNotificationsResponse{}
	for wait := req.Wait.AsDuration(); len(list.Values) < batch; wait = 0 {
		value, ok := s.next(ctx, wait)
		if !ok {
			break
		}
		list.Values = append(list.Values, hex.EncodeToString(value))
	}
	list.Dropped, list.Ended = s.dropped.Swap(0), s.life.Err() != nil && len(s.values) == 0
	return list, nil
}

// BleUnsubscribe implements pb.HostServer.
func (c *Central) BleUnsubscribe(_ context.Context, req *pb.BleUnsubscribeRequest) (*pb.BleUnsubscribeResponse, error) {
	s, err := c.subscription(req.Subscription, true)
	if err != nil {
		return nil, err
	}
	s.bus.Close()
	return &pb.BleUnsubscribeResponse{}, nil
}
