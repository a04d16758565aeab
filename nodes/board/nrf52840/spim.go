package nrf52840

import "time"

// SPIPins are the pins of an SPI bus, but for its selects.
type SPIPins struct{ SCK, MOSI, MISO Pin }

// spim is an SPI master. The bytes of a transfer are exchanged as it ends.
type spim struct {
	*peripheral
	done *Alarm

	enable, frequency, filler, shorts     *register
	sck, mosi, miso                       *register
	rx, tx                                buffer
	started, stopped, endRX, endTX, ended event
}

func addSPIM(p *peripheral) {
	s := &spim{
		peripheral: p,
		enable:     p.setting(0x500, 0), frequency: p.setting(0x524, 0x0400_0000),
		filler: p.setting(0x5C0, 0), shorts: p.setting(0x200, 0),
		sck: p.setting(0x508, disconnected), mosi: p.setting(0x50C, disconnected), miso: p.setting(0x510, disconnected),
		rx: p.buffer(0x534), tx: p.buffer(0x544),
		stopped: p.event(0x104), endRX: p.event(0x110), ended: p.event(0x118), endTX: p.event(0x120),
		started: p.event(0x14C),
	}
	s.done = p.NewAlarm(s.finish)
	p.task(0x010, s.start)
	p.task(0x014, func() { // STOP
		s.done.cancel()
		p.raise(s.stopped)
	})
	p.settings(0, 0x540, 0x550, 0x554, 0x560, 0x564, 0x568, 0x570) // the lists, CONFIG, IFTIMING, CSNPOL, DCXCNT
	p.settings(disconnected, 0x514, 0x56C)                         // PSEL.CSN, PSELDCX
}

func (s *spim) start() {
	const enabled = 7
	if s.enable.value != enabled {
		return
	}
	if s.shorts.value != 0 {
		s.unmodelled("a shortcut of SPIM")
	}
	s.raise(s.started)
	s.done.setIn(time.Duration(max(s.rx.size.value, s.tx.size.value)) * s.byteTime())
}

// byteTime reads FREQUENCY, which is in proportion to the rate up to 8 MHz, and has two codes for those above.
func (s *spim) byteTime() time.Duration {
	const eightMHz, sixteenMHz, thirtyTwoMHz = 0x8000_0000, 0x0A00_0000, 0x1400_0000
	switch code := s.frequency.value; code {
	case sixteenMHz:
		return time.Microsecond / 2
	case thirtyTwoMHz:
		return time.Microsecond / 4
	default:
		return time.Microsecond * eightMHz / time.Duration(max(code, 1<<24))
	}
}

func (s *spim) finish() {
	bus := SPIPins{selected(s.sck), selected(s.mosi), selected(s.miso)}
	rx, tx := s.memory(s.rx), s.memory(s.tx)
	for i := range max(len(rx), len(tx)) {
		out := byte(s.filler.value)
		if i < len(tx) {
			out = tx[i]
		}
		in := s.config.Circuit.Exchange(bus, out)
		if i < len(rx) {
			rx[i] = in
		}
	}
	s.rx.amount.value, s.tx.amount.value = uint32(len(rx)), uint32(len(tx))
	s.raise(s.endRX | s.endTX | s.ended)
}
