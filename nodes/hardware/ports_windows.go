package hardware

import (
	"strings"

	"go.bug.st/serial/enumerator"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func systemPorts() (ports []*pb.SerialPort, _ error) {
	found, err := enumerator.GetDetailedPortsList()
	for _, d := range found {
		p := &pb.SerialPort{Path: d.Name, SerialNumber: d.SerialNumber, Description: d.Product}
		if d.IsUSB {
			p.UsbId = strings.ToLower(d.VID + ":" + d.PID)
		}
		ports = append(ports, p)
	}
	return ports, err
}

// StablePath returns "", since a port keeps its name here.
func StablePath(string) string { return "" }
