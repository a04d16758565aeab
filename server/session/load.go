package session

import (
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// applyLoad applies the inputs of the Load service.
func (s *Session) applyLoad(in *pb.Input, done result) {
	done(nil, apierr.Unsupported.Errorf("this version of meshbench does not know the input %T", in.GetInput()))
}

// feed is what a member has for the Load service beside its driver.
type feed struct{}
