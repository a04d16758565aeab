//go:build !linux && !windows

package hardware

import (
	"strings"

	"go.bug.st/serial"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// systemPorts goes by names, since macOS tells a port's USB ids only through cgo.
func systemPorts() (ports []*pb.SerialPort, _ error) {
	paths, err := serial.GetPortsList()
	for _, path := range paths {
		if !strings.HasPrefix(path, "/dev/tty.") { // the twin of a /dev/cu. port that waits for a carrier
			ports = append(ports, &pb.SerialPort{Path: path, LikelyRadio: strings.Contains(strings.ToLower(path), "usb")})
		}
	}
	return ports, err
}

// StablePath returns "", since a port keeps its name here.
func StablePath(string) string { return "" }
