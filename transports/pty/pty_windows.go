package pty

import (
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/transports"
)

// Open refuses, since Windows has no pseudo-terminals that pass for serial ports.
func Open(string, transports.Handler) (transports.Endpoint, error) {
	return nil, apierr.Unsupported.Errorf(
		"serial endpoints need a pseudo-terminal, which Windows lacks; serve over tcp instead",
	)
}

// PythonPath returns nothing, since there is no endpoint that it could help with.
func PythonPath(string) string { return "" }
