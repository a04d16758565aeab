package chaos

import (
	"bytes"
	"testing"

	"github.com/meshbenchd/meshbench/nodes/protocols"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestFramesAreThoseOfEveryProtocol(t *testing.T) {
	for protocol := range protocols.All() {
		name := protocol.Name()
		for _, role := range []pb.Role{pb.Role_ROLE_COMPANION, pb.Role_ROLE_REPEATER, pb.Role_ROLE_ROOM} {
			payload := []byte("payload")
			got, want := frameHeaderOf(name, role).frame(payload), protocol.Framing(role).Wrap(payload, false)
			if !bytes.Equal(got, want) {
				t.Errorf("%s, %v: got %x, want %x", name, role, got, want)
			}
		}
	}
}
