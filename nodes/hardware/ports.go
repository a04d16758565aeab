package hardware

import (
	"cmp"
	"slices"
	"strings"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// chips are the USB devices that LoRa boards show up as, by vendor and product or by vendor alone.
var chips = map[string]string{
	"10c4:ea60": "Silicon Labs CP210x",
	"1a86:7523": "WCH CH340",
	"1a86:55d3": "WCH CH343",
	"1a86:55d4": "WCH CH9102",
	"303a":      "Espressif ESP32",
	"239a":      "nRF52 with Adafruit's core",
	"2886":      "Seeed Studio",
	"2e8a":      "Raspberry Pi RP2040",
}

// Ports lists the serial ports, with likely radios first. It opens none of them.
func Ports() ([]*pb.SerialPort, error) {
	ports, err := systemPorts()
	return judge(ports), err
}

func judge(ports []*pb.SerialPort) []*pb.SerialPort {
	for _, p := range ports {
		vendor, _, _ := strings.Cut(p.UsbId, ":")
		chip := cmp.Or(chips[p.UsbId], chips[vendor])
		p.LikelyRadio, p.Description = p.LikelyRadio || chip != "", cmp.Or(p.Description, chip)
		if err := access(p.Path); err != nil {
			p.Problem = err.Error()
		}
	}
	rank := map[bool]int{true: 0, false: 1}
	slices.SortFunc(ports, func(a, b *pb.SerialPort) int {
		return cmp.Or(rank[a.LikelyRadio]-rank[b.LikelyRadio], strings.Compare(a.Path, b.Path))
	})
	return ports
}
