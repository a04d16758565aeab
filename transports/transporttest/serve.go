package transporttest

import (
	"testing"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/transports"
)

// Serve opens an endpoint, until the test ends, for a device whose frames are Lines.
func Serve(t testing.TB, transport transports.Transport, device transports.Device) (transports.Endpoint, *Log) {
	t.Helper()
	device.Framing = Lines{}
	opening, err := transport.Prepare(transports.Request{ServeRequest: &pb.ServeRequest{}, Device: device})
	if err != nil {
		t.Fatal(err)
	}
	log := &Log{}
	endpoint, err := opening.Open(log)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = endpoint.Close() })
	return endpoint, log
}
