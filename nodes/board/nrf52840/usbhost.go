package nrf52840

import (
	"errors"
	"time"
)

// usbHost is the computer at the other end of the cable. It enumerates the device, opens its first CDC serial port,
// and raises DTR. Bytes for the device wait until it takes them, so none are lost.
type usbHost struct {
	device   *usbd
	attached bool
	// step is what is done next to open the port, when its alarm rings.
	step      func()
	stepAlarm *Alarm
	pollAlarm *Alarm
	// answer is what the device has sent for the current request.
	answer []byte

	port                 serialPort
	open                 bool
	toDevice, fromDevice []byte
}

// serialPort is where a device has its CDC function.
type serialPort struct {
	controlInterface byte
	in, out          int
}

const (
	// settleTime follows the attachment and the reset, and packetTime is about what a full packet takes at 12 Mbit/s.
	settleTime = 10 * time.Millisecond
	packetTime = 60 * time.Microsecond
	packetSize = 64
)

// The requests of USB 2.0, chapter 9, and of the CDC's PSTN subclass.
const (
	setAddress          = 0x05
	getDescriptor       = 0x06
	setConfiguration    = 0x09
	setControlLineState = 0x22
)

// WriteSerial sends bytes to the USB serial port.
func (c *Chip) WriteSerial(data []byte) {
	c.host.toDevice = append(c.host.toDevice, data...)
	c.host.pollSoon()
}

// ReadSerial returns what has come from the USB serial port since the last call. It is valid until the next Run.
func (c *Chip) ReadSerial() []byte {
	data := c.host.fromDevice
	c.host.fromDevice = data[:0]
	return data
}

func newUSBHost(device *usbd) *usbHost {
	h := &usbHost{device: device}
	h.stepAlarm = device.NewAlarm(func() {
		step := h.step
		h.step = nil
		step()
	})
	h.pollAlarm = device.NewAlarm(h.poll)
	return h
}

func (h *usbHost) setAttached(attached bool) {
	if attached == h.attached {
		return
	}
	h.attached, h.open, h.step = attached, false, nil
	h.stepAlarm.cancel()
	if attached {
		h.after(settleTime, h.reset)
	}
}

func (h *usbHost) after(d time.Duration, step func()) {
	h.step = step
	h.stepAlarm.setIn(d)
}

// request sends a control request, and has the next step follow its end.
func (h *usbHost) request(setup [8]byte, next func()) {
	h.answer, h.step = nil, next
	h.device.request(setup)
}

func (h *usbHost) requestEnded() {
	if h.step != nil {
		h.stepAlarm.setIn(time.Millisecond)
	}
}

func (h *usbHost) reset() {
	h.device.reset()
	h.after(settleTime, h.address)
}

func (h *usbHost) address() {
	h.request([8]byte{0x00, setAddress, 1}, h.describe)
	h.requestEnded() // the peripheral answers this one by itself
}

func (h *usbHost) describe() {
	const toHost, configuration = 0x80, 2
	h.request([8]byte{toHost, getDescriptor, 0, configuration, 0, 0, 0, 4}, h.configure) // 1,024 bytes at most
}

func (h *usbHost) configure() {
	var found bool
	h.port, found = findSerialPort(h.answer)
	if !found {
		h.device.cpu.Stop(errors.New("has no serial port among its USB interfaces"))
		return
	}
	h.request([8]byte{0x00, setConfiguration, 1}, h.raiseDTR)
}

func (h *usbHost) raiseDTR() {
	const toClassInterface, dtrAndRTS = 0x21, 3
	h.request([8]byte{toClassInterface, setControlLineState, dtrAndRTS, 0, h.port.controlInterface}, func() {
		h.open = true
		h.pollSoon()
	})
}

// findSerialPort reads the descriptors of a configuration, each of which starts with its length and its type.
func findSerialPort(descriptors []byte) (port serialPort, found bool) {
	const interfaceType, endpointType, controlClass, dataClass, directionIn = 4, 5, 0x02, 0x0A, 0x80
	var class byte
	for len(descriptors) >= 2 && descriptors[0] >= 2 && int(descriptors[0]) <= len(descriptors) && !found {
		d := descriptors[:descriptors[0]]
		descriptors = descriptors[len(d):]
		switch {
		case d[1] == interfaceType && len(d) > 5:
			class = d[5]
			if class == controlClass {
				port.controlInterface = d[2]
			}
		case d[1] != endpointType || len(d) < 3 || class != dataClass:
		case d[2]&directionIn != 0:
			port.in = int(d[2] % usbEndpoints)
		default:
			port.out = int(d[2] % usbEndpoints)
		}
		found = port.in != 0 && port.out != 0
	}
	return port, found
}

// pollSoon is called when a packet may be able to move.
func (h *usbHost) pollSoon() {
	if !h.pollAlarm.isSet() {
		h.pollAlarm.setIn(packetTime)
	}
}

func (h *usbHost) poll() {
	packet, _ := h.device.take(0)
	h.answer = append(h.answer, packet...)
	if !h.open {
		return
	}
	packet, _ = h.device.take(h.port.in)
	h.fromDevice = append(h.fromDevice, packet...)
	packet = h.toDevice[:min(len(h.toDevice), packetSize)]
	if len(packet) == 0 {
		return
	}
	taken := h.device.give(h.port.out, packet)
	if taken {
		h.toDevice = h.toDevice[len(packet):]
	}
}
