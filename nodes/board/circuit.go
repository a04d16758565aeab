package board

import (
	"time"

	"github.com/meshbenchd/meshbench/nodes/board/nrf52840"
	"github.com/meshbenchd/meshbench/nodes/sx1262"
)

// circuit is the copper between the two chips, with the battery.
type circuit struct {
	board    *Board
	readings *readings
	chip     *nrf52840.Chip
	radio    *sx1262.Chip
	// alarm rings when the radio may change its pins.
	alarm    *nrf52840.Alarm
	selected bool
	// now is the radio's time. The chip's runs a little ahead of the air's, and the radio's must not go back.
	now time.Duration
	// usedAt is when the firmware last selected the radio.
	usedAt time.Duration
}

// readings are what the board can measure.
type readings struct{ batteryVolts, celsius float64 }

// connect solders the chip in.
func (c *circuit) connect(chip *nrf52840.Chip) {
	c.chip = chip
	c.alarm = chip.NewAlarm(func() { c.withRadio(chip.Now(), c.radio.Advance) })
	for _, button := range c.board.Buttons {
		chip.SetPin(button, true)
	}
	c.withRadio(0, c.radio.Advance)
}

// withRadio does something to the radio, and passes on what its pins do then.
func (c *circuit) withRadio(at time.Duration, do func(now time.Duration)) {
	c.now = max(c.now, at)
	do(c.now)
	busy, next := c.radio.Busy(c.now), c.radio.Next()
	if busy {
		next = min(next, c.radio.BusyUntil())
	}
	c.alarm.Set(next)
	c.chip.SetPin(c.board.Busy, busy)
	c.chip.SetPin(c.board.DIO1, c.radio.DIO1())
}

func (c *circuit) Drive(pin nrf52840.Pin, high bool) {
	switch {
	case pin == c.board.Reset:
		c.withRadio(c.chip.Now(), func(now time.Duration) { c.radio.SetReset(now, !high) })
	case pin == c.board.NSS && high:
		c.selected = false
		c.withRadio(c.chip.Now(), c.radio.Deselect)
	case pin == c.board.NSS:
		c.selected, c.usedAt = true, c.chip.Now()
		c.withRadio(c.chip.Now(), c.radio.Select)
	}
}

// Exchange finds the data line low on any other bus, such as that of a display.
func (c *circuit) Exchange(bus nrf52840.SPIPins, out byte) byte {
	if bus != c.board.SPI || !c.selected {
		return 0
	}
	return c.radio.Exchange(out)
}

func (c *circuit) Voltage(pin nrf52840.Pin) (float64, bool) {
	return c.readings.batteryVolts / c.board.Divider, pin == c.board.Battery
}

func (c *circuit) Celsius() float64 { return c.readings.celsius }
