package nrf52840

import "math/bits"

// Pin is a pin's number: 0 to 31 are P0.00 to P0.31, and 32 to 47 are P1.00 to P1.15.
type Pin uint8

const (
	pinCount = 48
	// disconnected is what a register that selects a pin holds when it selects none, and noPin is that as a Pin.
	disconnected     = 0xFFFF_FFFF
	noPin        Pin = 0xFF
)

// selected returns the pin that a PSEL register names.
func selected(r *register) Pin {
	if r.value >= pinCount {
		return noPin
	}
	return Pin(r.value)
}

// pins has a bit for each pin.
type pins uint64

func (s pins) has(pin Pin) bool { return s>>pin&1 != 0 }

func (s *pins) put(pin Pin, set bool) { *s = *s&^(1<<pin) | pins(bit(set))<<pin }

// gpio is both ports. A pin that nothing drives or pulls up reads low.
type gpio struct {
	*peripheral
	out, isOutput pins
	// connected are the pins whose input buffer is on.
	connected, pulledUp pins
	// held are the pins that the circuit drives, and heldHigh those that it drives high.
	held, heldHigh pins
	// driven and levels are as they were last passed on.
	driven, levels pins
	// onEdge is told of each change of a pin's level.
	onEdge func(pin Pin, high bool)
}

func addGPIO(p *peripheral) *gpio {
	const secondPort = 0x300
	g := &gpio{peripheral: p}
	for port := range uint32(2) {
		offset, shift := port*secondPort, 32*port
		g.portRegister(offset+0x504, &g.out, shift)
		g.portRegister(offset+0x514, &g.isOutput, shift)
		p.computed(offset+0x510, func() uint32 { return uint32(g.levels & g.connected >> shift) }) // IN
	}
	for pin := range Pin(pinCount) {
		g.configRegister(uint32(pin/32)*secondPort+0x700+4*uint32(pin%32), pin)
	}
	return g
}

// portRegister declares one port's half of a set of pins.
func (g *gpio) portRegister(offset uint32, set *pins, shift uint32) {
	g.setAndClear(offset, func() uint32 { return uint32(*set >> shift) }, func(value uint32) {
		*set = (*set&^(0xFFFF_FFFF<<shift) | pins(value)<<shift) & (1<<pinCount - 1)
		g.update()
	})
}

// configRegister declares a PIN_CNF. Its SENSE only matters to the PORT event, which is refused, and in System OFF.
func (g *gpio) configRegister(offset uint32, pin Pin) {
	const output, disconnect, pullUp = 1 << 0, 1 << 1, 3 << 2
	r := g.setting(offset, disconnect)
	r.read = func() uint32 { return r.value&^output | bit(g.isOutput.has(pin)) }
	r.write = func(value uint32) {
		r.value = value
		g.isOutput.put(pin, value&output != 0)
		g.connected.put(pin, value&disconnect == 0)
		g.pulledUp.put(pin, value&pullUp == pullUp)
		g.update()
	}
}

// SetPin drives a pin from outside.
func (c *Chip) SetPin(pin Pin, high bool) {
	c.unchanged = false
	c.gpio.held.put(pin, true)
	c.gpio.heldHigh.put(pin, high)
	c.gpio.update()
}

// update passes on what has changed. The circuit may answer by setting a pin.
func (g *gpio) update() {
	levels := g.isOutput&g.out | ^g.isOutput&(g.heldHigh|^g.held&g.pulledUp)
	edges := levels ^ g.levels
	drives := g.isOutput & (edges | ^g.driven)
	g.levels, g.driven = levels, g.isOutput
	for changed := edges | drives; changed != 0; changed &= changed - 1 {
		pin := Pin(bits.TrailingZeros64(uint64(changed)))
		if edges.has(pin) {
			g.onEdge(pin, levels.has(pin))
		}
		if drives.has(pin) {
			g.config.Circuit.Drive(pin, levels.has(pin))
		}
	}
}
