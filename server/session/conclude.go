package session

import pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"

// Conclude tells the recording what the caller made of the run. It comes before End.
func (s *Session) Conclude(req *pb.EndRequest) {
	if len(req.GetVerdicts()) > 0 {
		s.recording.SetVerdicts(s.Now(), req.GetVerdicts())
	}
	if req.GetKeep() {
		s.recording.Keep()
	}
}
