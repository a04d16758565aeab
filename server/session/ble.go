package session

import (
	"github.com/meshbenchd/meshbench/proto/apierr"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// bleOpener runs on the loop; the opener that it returns does not.
func (s *Session) bleOpener(*member, *pb.ServeRequest) (opener, error) {
	return nil, apierr.Unsupported.Errorf("BLE is not built yet")
}

// announced wraps a TCP opener so that its endpoint is announced by mDNS.
func (s *Session) announced(*member, opener) (opener, error) {
	return nil, apierr.Unsupported.Errorf("mDNS is not built yet")
}

// setMTU is the mtu fault. It must succeed or fail by p.request alone, since a replay has no p.line.
func (p *port) setMTU(int) (restore func(), err error) {
	return nil, apierr.Unsupported.Errorf("BLE is not built yet")
}
