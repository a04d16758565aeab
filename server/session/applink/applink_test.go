package applink_test

import (
	"errors"
	"net"
	"slices"
	"testing"

	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/session/applink"
	"github.com/meshbenchd/meshbench/server/session/clock"
	"github.com/meshbenchd/meshbench/server/session/roster/rostertest"
)

// bench is links, with what a session would have journaled for them.
type bench struct {
	*applink.Links
	ann    *applink.Link
	inputs []string
}

func (b *bench) apply(in *pb.Input) (err error) {
	m := in.ProtoReflect()
	b.inputs = append(b.inputs, string(m.WhichOneof(m.Descriptor().Oneofs().ByName("input")).Name()))
	switch {
	case in.GetServe() != nil:
		_, err = b.MarkServed(in.GetServe())
	case in.GetDrop() != nil:
		_, err = b.Drop(in.GetDrop())
	case in.GetAttached() != nil:
		b.ann.Attach()
	case in.GetDetached() != nil:
		b.ann.Detach()
	}
	return err
}

func start(t *testing.T) (h clock.Handle[*bench]) {
	rostertest.Do(t, rostertest.Start(t, rostertest.Pair), func(m *rostertest.Mesh) (err error) {
		b := &bench{}
		b.Links = applink.New(applink.Config{Roster: m.Roster, Input: b.apply, Served: func() {}, Progressed: func() {}})
		h = clock.Share(m.Loop, b)
		b.ann, err = b.Of(m.Named("Ann"))
		return err
	})
	t.Cleanup(func() { h.Post((*bench).Close) })
	return h
}

func serve(t *testing.T, h clock.Handle[*bench], req *pb.ServeRequest) (*pb.Endpoint, error) {
	return clock.Wait(t.Context(), h, func(b *bench, done func(*pb.Endpoint, error)) func() {
		b.Serve(req, done)
		return nil
	})
}

// change runs f, and waits for the endpoints to follow.
func change(t *testing.T, h clock.Handle[*bench], f func(*bench) error) {
	t.Helper()
	var settled <-chan struct{}
	rostertest.Do(t, h, func(b *bench) error {
		err := f(b)
		settled = b.Settled()
		return err
	})
	if settled != nil {
		<-settled
	}
}

func listening(addr string) bool {
	conn, err := net.Dial("tcp", addr)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func TestAllThatAClientDoesIsAnInput(t *testing.T) {
	h := start(t)
	endpoint, err := serve(t, h, &pb.ServeRequest{})
	if err != nil {
		t.Fatal(err)
	}
	conn, err := net.Dial("tcp", endpoint.GetAddr())
	if err == nil {
		_, err = conn.Write([]byte{0})
	}
	if err = errors.Join(err, conn.Close()); err != nil {
		t.Fatal(err)
	}
	testenv.Eventually(t, "the four inputs", func() bool {
		inputs, _ := clock.Read(t.Context(), h, func(b *bench) ([]string, error) { return slices.Clone(b.inputs), nil })
		return slices.Equal(inputs, []string{"serve", "attached", "wrote", "detached"})
	})
}

func TestAnEndpointComesBackAtItsAddressOnceEveryUnplugIsLifted(t *testing.T) {
	h := start(t)
	endpoint, err := serve(t, h, &pb.ServeRequest{Listen: "127.0.0.1:0"})
	if err != nil {
		t.Fatal(err)
	}
	var replugs [2]func()
	for i := range replugs {
		change(t, h, func(b *bench) (err error) {
			replugs[i], err = b.ann.Unplug("unplug")
			return err
		})
	}
	for _, replug := range replugs {
		if listening(endpoint.GetAddr()) {
			t.Error("it listens while it is unplugged")
		}
		change(t, h, func(*bench) error {
			replug()
			return nil
		})
	}
	if !listening(endpoint.GetAddr()) {
		t.Error("it did not come back")
	}
}

func TestAnEndpointStaysIfTheNextCannotOpen(t *testing.T) {
	h := start(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	first, _ := serve(t, h, &pb.ServeRequest{})
	if _, err := serve(t, h, &pb.ServeRequest{Listen: taken.Addr().String()}); !errors.Is(err, apierr.InUse) {
		t.Errorf("an address in use gave %v", err)
	}
	if !listening(first.GetAddr()) {
		t.Error("the first endpoint has gone")
	}
}
