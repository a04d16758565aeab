package nrf52840

import (
	"encoding/binary"
	"math"
	"time"
)

// supplyVolts is VDD.
const supplyVolts = 3.3

// saadc is the analog-to-digital converter, for single-ended inputs. It has no noise and no offset.
type saadc struct {
	*peripheral
	converted *Alarm

	resolution     *register
	channels       [8]struct{ input, config *register }
	result         buffer
	sampled, ended event
}

func addSAADC(p *peripheral) {
	const conversionTime = 12 * time.Microsecond
	s := &saadc{
		peripheral: p, resolution: p.setting(0x5F0, 1), result: p.buffer(0x62C),
		ended: p.event(0x104), sampled: p.event(0x108) | p.event(0x10C),
	}
	s.converted = p.NewAlarm(s.convert)
	for i := range s.channels {
		offset := 0x510 + 0x10*uint32(i)
		s.channels[i].input, s.channels[i].config = p.setting(offset, 0), p.setting(offset+8, 0x2_0000)
		p.settings(0, offset+4, offset+12) // PSELN, LIMIT
	}
	p.settings(0, 0x500, 0x5F4, 0x5F8) // ENABLE, OVERSAMPLE, SAMPLERATE
	p.computed(0x400, func() uint32 { return bit(s.converted.isSet()) })

	started, calibrated, stopped := p.event(0x100), p.event(0x110), p.event(0x114)
	p.task(0x000, func() {
		s.result.amount.value = 0
		p.raise(started)
	})
	p.task(0x004, func() { s.converted.setIn(conversionTime) })
	p.task(0x008, func() {
		s.converted.cancel()
		p.raise(stopped)
	})
	p.task(0x00C, func() { p.raise(calibrated) })
}

// convert stores a sample of each channel that has an input. The buffer's size counts samples.
func (s *saadc) convert() {
	stored := &s.result.amount.value
	for _, channel := range s.channels {
		if channel.input.value == 0 || *stored >= s.result.size.value {
			continue
		}
		sample := s.sample(s.volts(channel.input.value), channel.config.value)
		copy(s.ramAt(s.result.pointer.value+2**stored, 2), binary.LittleEndian.AppendUint16(nil, sample))
		*stored++
	}
	s.raise(s.sampled)
	if *stored >= s.result.size.value {
		s.raise(s.ended)
	}
}

// analogPins are AIN0 to AIN7.
var analogPins = [...]Pin{2, 3, 4, 5, 28, 29, 30, 31}

func (s *saadc) volts(input uint32) float64 {
	const supply, fifthOfUSB = 9, 13
	switch {
	case input == supply:
		return supplyVolts
	case input == fifthOfUSB:
		return 1
	case input > supply:
		s.unmodelled("an unknown input of SAADC")
		return 0
	}
	pin := analogPins[input-1]
	if volts, ok := s.config.Circuit.Voltage(pin); ok {
		return volts
	}
	return supplyVolts * float64(bit(s.gpio.levels.has(pin)))
}

func (s *saadc) sample(volts float64, config uint32) uint16 {
	const referenceIsSupply, differential = 1 << 12, 1 << 20
	if config&differential != 0 {
		s.unmodelled("a differential input of SAADC")
	}
	gain := [...]float64{1. / 6, 1. / 5, 1. / 4, 1. / 3, 1. / 2, 1, 2, 4}[config>>8&7]
	reference := 0.6
	if config&referenceIsSupply != 0 {
		reference = supplyVolts / 4
	}
	steps := float64(int(256) << (2 * (s.resolution.value & 3)))
	return uint16(min(math.Round(volts*gain/reference*steps), steps-1))
}
