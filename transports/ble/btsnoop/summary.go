package btsnoop

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Limits on a summary, which keep it within one gRPC message.
const (
	maxListed = 2000
	maxShown  = 600 // bytes of a packet
	maxPeers  = 1000
)

// Read implements Host.BleReadCapture.
func Read(ctx context.Context, req *pb.BleReadCaptureRequest) (*pb.BleCapture, error) {
	if req.Max > maxListed {
		return nil, apierr.Limit.Errorf(
			"%d packets are listed at once, not %d; use `skip` to page through them",
			maxListed,
			req.Max,
		)
	}
	if info, err := os.Stat(req.Path); !filepath.IsAbs(req.Path) {
		return nil, apierr.Invalid.Errorf("give the capture's absolute path, not %q", req.Path)
	} else if err != nil {
		return nil, apierr.NotFound.Errorf("cannot read the capture: %w", err)
	} else if !info.Mode().IsRegular() {
		return nil, apierr.Invalid.Errorf("%s is not a file", req.Path)
	}
	file, err := os.Open(req.Path)
	if err != nil {
		return nil, apierr.Denied.Errorf("cannot read the capture: %w", err)
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })()
	sum, err := summarize(file, req)
	if err != nil {
		return nil, apierr.Invalid.Errorf("cannot read %s: %w", req.Path, err)
	}
	return sum, nil
}

type summary struct {
	*pb.BleCapture
	first    time.Time
	askedMTU uint16
}

func summarize(in io.Reader, req *pb.BleReadCaptureRequest) (*pb.BleCapture, error) {
	only, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(req.Adapter), "hci"), 10, 16)
	if err != nil && req.Adapter != "" {
		return nil, fmt.Errorf("%q is not an adapter's name, such as hci0", req.Adapter)
	}
	r, err := NewReader(in)
	if err != nil {
		return nil, err
	}
	s := summary{BleCapture: &pb.BleCapture{Path: req.Path, Kinds: map[string]uint64{}, Names: map[string]uint64{}}}
	for last := s.first; ; {
		p, err := r.Next()
		s.Truncated = errors.Is(err, io.ErrUnexpectedEOF)
		if s.Truncated || errors.Is(err, io.EOF) {
			s.Duration = durationpb.New(last.Sub(s.first))
			return s.BleCapture, nil
		} else if err != nil {
			return nil, err
		}
		if req.Adapter != "" && p.Adapter != int(only) {
			continue
		}
		last = p.Time
		s.count(p)
		if s.Total > uint64(req.Skip) && len(s.Packets) < int(req.Max) {
			s.list(p)
		}
	}
}

func (s *summary) count(p Packet) {
	s.Total++
	if s.Total == 1 {
		s.first = p.Time
	}
	name, d := p.Name(), p.Data
	s.Kinds[p.Kind]++
	s.Names[name]++
	switch {
	case (name == "le_connection_complete" || name == "le_enhanced_connection_complete") && len(d) >= 14 && d[3] == 0:
		address := slices.Clone(d[8:14])
		slices.Reverse(address)
		if peer := strings.ToUpper(
			net.HardwareAddr(address).String(),
		); len(s.Peers) < maxPeers &&
			!slices.Contains(s.Peers, peer) {
			s.Peers = append(s.Peers, peer)
		}
	case name == "att_exchange_mtu_request" && len(d) >= aclPayload+3:
		s.askedMTU = binary.LittleEndian.Uint16(d[aclPayload+1:])
	case name == "att_exchange_mtu_response" && len(d) >= aclPayload+3:
		s.Mtu = uint32(min(s.askedMTU, binary.LittleEndian.Uint16(d[aclPayload+1:])))
	}
}

func (s *summary) list(p Packet) {
	listed := &pb.HciPacket{
		Number: s.Total, Adapter: fmt.Sprint("hci", p.Adapter), Sent: p.Sent, Kind: p.Kind, Name: p.Name(),
		Hex: hex.EncodeToString(p.Data[:min(len(p.Data), maxShown)]),
	}
	if at := timestamppb.New(p.Time); at.IsValid() {
		listed.Time = at
	}
	s.Packets = append(s.Packets, listed)
}
