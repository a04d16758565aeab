package pty

import (
	"errors"
	"path/filepath"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/transports"
)

// Transport serves at a path that follows from the node's name, so that it is the same from run to run.
// While another session has that path, the session's id is added.
var Transport = transports.Transport{Wire: true, Prepare: prepare}

func prepare(r transports.Request) (transports.Opening, error) {
	path := filepath.Join(r.Dir, r.Device.FileName)
	open := func(h transports.Handler) (transports.Endpoint, error) {
		endpoint, err := Open(path, h)
		if errors.Is(err, apierr.InUse) {
			return Open(path+"-"+r.Session, h)
		}
		return endpoint, err
	}
	return transports.Opening{Open: open, Reuses: true}, nil
}
