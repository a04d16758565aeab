package hardware

import (
	"errors"
	"io/fs"
	"syscall"

	"go.bug.st/serial"

	"github.com/meshbenchd/meshbench/proto/apierr"
)

func errBusy(path, user string) error {
	return apierr.InUse.Errorf(
		"%s is in use by %s; close that first, since two readers would each get a part of the radio's output",
		path,
		user,
	)
}

// explain says why a serial port did not open, and what to do.
func explain(path string, err error) error {
	code := serial.PortErrorCode(-1)
	if refusal, ok := errors.AsType[*serial.PortError](err); ok {
		code = refusal.Code()
	}
	switch {
	case code == serial.PortNotFound,
		errors.Is(err, fs.ErrNotExist),
		errors.Is(err, syscall.ENXIO),
		errors.Is(err, syscall.ENODEV):
		return apierr.NotFound.Errorf(
			"there is no serial port %s; plug the radio in, with a cable that carries data, and see `meshctl ports`",
			path,
		)
	case code == serial.PortBusy, errors.Is(err, syscall.EBUSY), errors.Is(err, syscall.EWOULDBLOCK):
		return errBusy(path, "another program")
	case code == serial.PermissionDenied, errors.Is(err, fs.ErrPermission):
		return apierr.Denied.Errorf("this user may not open %s; %s", path, accessFix(path))
	case code == serial.InvalidSerialPort:
		return apierr.Invalid.Errorf(
			"%s is not a serial port, or not one for that baud rate; `meshctl ports` lists the ports",
			path,
		)
	}
	return apierr.Unavailable.Errorf("cannot open %s: %w", path, err)
}
