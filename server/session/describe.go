package session

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/meshbenchd/meshbench/internal/text"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Describe returns the session as it is now.
func (s *Session) Describe(ctx context.Context, _ *pb.DescribeRequest) (*pb.Session, error) {
	return query(ctx, s, func() (*pb.Session, error) { return s.describe(), nil })
}

func (s *Session) describe() *pb.Session {
	about := &pb.Session{
		Id:           s.ID(),
		Fixture:      s.fixture.GetName(),
		Protocol:     s.protocol.Name(),
		Seed:         s.fixture.GetSeed(),
		Epoch:        timestamppb.New(s.epoch),
		Now:          durationpb.New(s.world.Now()),
		Duration:     s.fixture.GetDuration(),
		Pacing:       &pb.Pacing{Clock: cmp.Or(s.mode, pb.Clock_CLOCK_PAUSED), Speed: s.speed},
		Lag:          durationpb.New(s.Lag()),
		Nodes:        uint32(len(s.byName)),
		Firmware:     s.describeFirmware(),
		Builds:       s.firmware.builds(),
		StateDir:     s.storage.KeptDir(),
		Resumed:      s.storage.Resumed(),
		Reproducible: !s.hasHardware(),
		Counts:       s.tally.Counts(s.world.Now() - s.timelineStart),
		FailedNodes:  slices.Clone(s.failed),
		Digest:       s.tally.Digest(),
		AppDigest:    s.tally.AppDigest(),
	}
	if !s.held {
		about.TimelineStart = durationpb.New(s.timelineStart)
	}
	for _, p := range s.served {
		if p.plugged {
			about.Endpoints = append(about.Endpoints, p.describe())
		}
	}
	about.Warnings = slices.Concat(buildWarnings(about.GetBuilds()), s.warnings, s.faults.warnings())
	if err := s.recording.Err(); err != nil {
		about.RecordingError = text.Valid(err.Error())
	}
	return about
}

// buildWarnings names each fault of the builds once, whichever of them have it.
func buildWarnings(builds []*pb.Build) (warnings []string) {
	for _, build := range builds {
		for _, c := range build.GetChecks() {
			fault := fmt.Sprintf("firmware %s fails the check %s: ", build.GetLabel(), c.GetName())
			if !c.GetPassed() && !slices.ContainsFunc(warnings, func(w string) bool { return strings.HasPrefix(w, fault) }) {
				warnings = append(warnings, fault+c.GetDetail())
			}
		}
	}
	return warnings
}

// Nodes lists the nodes as they are now.
func (s *Session) Nodes(ctx context.Context, req *pb.NodesRequest) (*pb.NodesResponse, error) {
	return query(ctx, s, func() (*pb.NodesResponse, error) {
		members, err := s.findOrAll(req.GetNode())
		if err != nil {
			return nil, err
		}
		reply := &pb.NodesResponse{}
		for _, m := range members {
			reply.Nodes = append(reply.Nodes, m.state())
		}
		return reply, nil
	})
}

func (m *member) state() *pb.NodeState {
	radio, counts := m.station.Radio(), &m.session.tally.Nodes[m.id()]
	state := &pb.NodeState{
		Name: m.name(), Role: m.spec.GetRole(), Kind: m.spec.Kind, Firmware: m.label,
		Powered: m.station.On(), Failure: m.failure,
		Lat: m.place.Lat, Lon: m.place.Lon, HeightM: m.place.GetHeightM(), TxPowerDbm: float64(m.station.Power()),
		Radio: &pb.Radio{
			FreqMhz: radio.Freq.MHz(), BandwidthKhz: radio.Bandwidth.KHz(), SpreadingFactor: uint32(radio.SF), CodingRate: uint32(radio.CR),
		},
		Transmissions: counts.Transmissions, Receptions: counts.Receptions, Airtime: durationpb.New(counts.Airtime), Restarts: counts.Restarts,
	}
	if m.driver != nil {
		state.PublicKey = hex.EncodeToString(m.driver.PublicKey())
	}
	if m.port != nil && m.port.plugged {
		state.Endpoint = m.port.describe()
	}
	return state
}
