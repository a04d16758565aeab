package hardware

import (
	"os"
	"path/filepath"
	"strings"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// systemPorts reads sysfs. The library's list opens each built-in UART to see if it is real, and so resets its speed.
func systemPorts() ([]*pb.SerialPort, error) { return portsUnder("/") }

func portsUnder(root string) (ports []*pb.SerialPort, _ error) {
	devices, err := filepath.Glob(filepath.Join(root, "sys/class/tty/*/device"))
	for _, device := range devices {
		class := filepath.Dir(device)
		if attribute(class, "type") == "0" { // a place for a UART, with none in it
			continue
		}
		p := &pb.SerialPort{Path: filepath.Join(root, "dev", filepath.Base(class))}
		if usb := usbDeviceOf(device); usb != "" {
			p.UsbId = attribute(usb, "idVendor") + ":" + attribute(usb, "idProduct")
			p.SerialNumber = attribute(usb, "serial")
			p.Description = strings.TrimSpace(attribute(usb, "manufacturer") + " " + attribute(usb, "product"))
			p.StablePath = stablePathUnder(root, p.Path)
		}
		ports = append(ports, p)
	}
	return ports, err
}

func attribute(dir, name string) string {
	value, _ := os.ReadFile(filepath.Join(dir, name))
	return strings.ToValidUTF8(strings.TrimSpace(string(value)), "")
}

// usbDeviceOf returns the USB device that a tty belongs to, which is one or two levels up, or "".
func usbDeviceOf(device string) string {
	dir, _ := filepath.EvalSymlinks(device)
	for range 2 {
		dir = filepath.Dir(dir)
		if attribute(dir, "idVendor") != "" {
			return dir
		}
	}
	return ""
}

// StablePath returns udev's link to a USB serial port, which follows the board when it comes back
// under another number. For any other port it returns "".
func StablePath(port string) string { return stablePathUnder("/", port) }

func stablePathUnder(root, port string) string {
	links, _ := filepath.Glob(filepath.Join(root, "dev/serial/by-id/*"))
	for _, link := range links {
		if target, _ := filepath.EvalSymlinks(link); target == port {
			return link
		}
	}
	return ""
}
