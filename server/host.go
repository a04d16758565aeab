package server

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/hardware"
	"github.com/meshbenchd/meshbench/nodes/protocols"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server/doctor"
	"github.com/meshbenchd/meshbench/server/radio"
	"github.com/meshbenchd/meshbench/transports"
	"github.com/meshbenchd/meshbench/transports/ble/btsnoop"
	"github.com/meshbenchd/meshbench/transports/ble/central"
)

// host gets most of its Bluetooth calls from the Central.
type host struct {
	pb.UnsafeHostServer
	*central.Central
	server *Server

	mu      sync.Mutex
	capture *btsnoop.Capture
}

func (s *Server) registerHost() {
	h := &host{Central: &central.Central{}, server: s}
	pb.RegisterHostServer(s, h)
	s.onClose(func() error {
		h.Close()
		if capture := h.takeCapture(); capture != nil {
			return capture.Stop()
		}
		return nil
	})
}

func (h *host) Doctor(ctx context.Context, _ *pb.DoctorRequest) (*pb.DoctorResponse, error) {
	return doctor.Examine(
		ctx,
		doctor.Machine{Home: string(h.server.config.Home), Library: h.server.library, Root: "/"},
	), nil
}

func (*host) Ports(context.Context, *pb.PortsRequest) (*pb.PortsResponse, error) {
	ports, err := hardware.Ports()
	return &pb.PortsResponse{Ports: ports}, err
}

func (h *host) Attach(ctx context.Context, req *pb.AttachRequest) (*pb.NodeState, error) {
	return in(ctx, h.server, req, radio.Add)
}

func (h *host) Detach(ctx context.Context, req *pb.DetachRequest) (*pb.DetachResponse, error) {
	return in(ctx, h.server, req, radio.Remove)
}

func (h *host) BleStartCapture(ctx context.Context, req *pb.BleStartCaptureRequest) (_ *pb.BleCapture, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.capture != nil {
		return nil, apierr.InUse.Errorf(
			"a capture to %s is running already; `meshctl ble capture stop` ends it",
			h.capture.Path,
		)
	}
	path := req.GetPath()
	if path == "" {
		path = filepath.Join(
			string(h.server.config.Home),
			"captures",
			time.Now().UTC().Format("20060102-150405.000")+".btsnoop",
		)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return nil, err
		}
	}
	h.capture, err = btsnoop.Start(ctx, path)
	return &pb.BleCapture{Path: path}, err
}

func (h *host) takeCapture() (capture *btsnoop.Capture) {
	h.mu.Lock()
	defer h.mu.Unlock()
	capture, h.capture = h.capture, nil
	return capture
}

func (h *host) BleStopCapture(ctx context.Context, _ *pb.BleStopCaptureRequest) (*pb.BleCapture, error) {
	capture := h.takeCapture()
	if capture == nil {
		return nil, apierr.State.Errorf("no capture is running; `meshctl ble capture start` starts one")
	}
	if err := capture.Stop(); err != nil {
		return nil, apierr.Unavailable.Errorf("%s lacks its end: %w", capture.Path, err)
	}
	return btsnoop.Read(ctx, &pb.BleReadCaptureRequest{Path: capture.Path})
}

func (*host) BleReadCapture(ctx context.Context, req *pb.BleReadCaptureRequest) (*pb.BleCapture, error) {
	return btsnoop.Read(ctx, req)
}

func (h *host) BleCheck(ctx context.Context, req *pb.BleCheckRequest) (_ *pb.BleCheckResponse, err error) {
	if req.GetDevice() == "" {
		if req.Device, err = h.servedOverBLE(ctx); err != nil {
			return nil, err
		}
	}
	profiles := map[string]transports.GATT{}
	for protocol := range protocols.All() {
		if bluetooth, ok := protocol.Framing(pb.Role_ROLE_COMPANION).(nodes.Bluetooth); ok {
			profiles[protocol.Name()] = transports.GATT(bluetooth.GATT())
		}
	}
	return h.Check(ctx, req, profiles)
}

// servedOverBLE returns the advertised name of the one node that is.
func (h *host) servedOverBLE(ctx context.Context) (string, error) {
	var names []string
	for _, s := range h.server.sessions.list() {
		about, _ := describe(ctx, s) // one that has just ended has no endpoints
		for _, e := range about.GetEndpoints() {
			if e.GetKind() == pb.EndpointKind_ENDPOINT_KIND_BLE {
				names = append(names, e.GetAddr())
			}
		}
	}
	if len(names) != 1 {
		return "", apierr.Invalid.Errorf(
			"%d nodes are served over BLE here; name the device to check, as `meshctl ble scan` lists it",
			len(names),
		)
	}
	return names[0], nil
}
