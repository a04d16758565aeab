package server

import (
	"context"

	"github.com/meshbenchd/meshbench/fixtures/importer"
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// PlayCapture journals the packets that are played, and not the file that they came in.
func (l load) PlayCapture(ctx context.Context, req *pb.PlayCaptureRequest) (*pb.LoadState, error) {
	var warnings []string
	switch hasFile := req.GetText() != "" || len(req.GetData()) > 0; {
	case hasFile == (len(req.GetPackets()) > 0):
		return nil, apierr.Invalid.Errorf("give the capture as one of text, data and packets")
	case hasFile:
		file := &pb.FixturesImportRequest_File{Name: "the capture", Text: req.GetText(), Data: req.GetData()}
		sources, err := importer.Sources([]*pb.FixturesImportRequest_File{file})
		if err != nil {
			return nil, err
		}
		if req.Packets, warnings, err = importer.ReadHeard(ctx, sources[0], req.GetObserver()); err != nil {
			return nil, err
		}
		req.Text, req.Data = "", nil
	case req.GetObserver() != "":
		return nil, apierr.Invalid.Errorf("observer needs a file, as text or data")
	case len(req.GetPackets()) > importer.MaxPlayed:
		return nil, apierr.Limit.Errorf("there are more packets than the limit of %d", importer.MaxPlayed)
	}
	state, err := submit[*pb.LoadState](ctx, l.Server, req, &pb.Input{Input: &pb.Input_PlayCapture{PlayCapture: req}})
	if err == nil {
		state.Warnings = append(warnings, state.Warnings...)
	}
	return state, err
}
