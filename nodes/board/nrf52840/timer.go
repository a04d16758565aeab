package nrf52840

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
)

// timer is a TIMER that counts time, at 16 MHz or a fraction of that.
type timer struct {
	*peripheral
	counter counter
	alarm   *Alarm

	shorts, mode, width, prescaler *register
	compares                       [4]comparison
}

func addTimer(p *peripheral) {
	t := &timer{peripheral: p, shorts: p.setting(0x200, 0), mode: p.setting(0x504, 0), prescaler: p.setting(0x510, 4)}
	t.alarm = p.NewAlarm(t.match)
	t.width = p.watched(0x508, 0, t.plan)
	p.task(0x000, t.start)
	p.task(0x004, t.stop)
	p.task(0x00C, t.clear)
	for i := range t.compares {
		c, offset := &t.compares[i], 4*uint32(i)
		c.event, c.value = p.event(0x140+offset), p.watched(0x540+offset, 0, t.plan)
		p.task(0x040+offset, func() { c.value.write(t.read()) }) // CAPTURE
	}
}

func (t *timer) mask() uint32 {
	return [...]uint32{1<<16 - 1, 1<<8 - 1, 1<<24 - 1, 1<<32 - 1}[t.width.value&3]
}
func (t *timer) read() uint32 { return uint32(t.counter.at(t.Now())) & t.mask() }

func (t *timer) start() {
	if t.mode.value != 0 {
		t.unmodelled("a TIMER as a counter")
	}
	if !t.counter.running {
		t.counter.periods, t.counter.in = 2, 125*time.Nanosecond<<min(t.prescaler.value, 9)
		t.counter.setRunning(t.Now(), true)
		t.plan()
	}
}

func (t *timer) stop() {
	t.counter.setRunning(t.Now(), false)
	t.plan()
}

func (t *timer) clear() {
	t.counter.set(t.Now(), 0)
	t.plan()
}

func (t *timer) match() {
	const clearShort, stopShort = 1 << 0, 1 << 8
	count := t.read()
	for i, c := range t.compares {
		if c.value.value&t.mask() != count {
			continue
		}
		t.raise(c.event)
		if t.shorts.value>>i&clearShort != 0 {
			t.clear()
		}
		if t.shorts.value>>i&stopShort != 0 {
			t.stop()
		}
	}
	t.plan()
}

// plan sets the alarm for the next match. One that is already due rings first, since the CPU may be a little ahead.
func (t *timer) plan() {
	if t.alarm.at <= t.Now() {
		return
	}
	count, next := t.counter.at(t.Now()), engine.Never
	for _, c := range t.compares {
		next = min(next, t.counter.reaches(nextMatch(count, c.value.value, t.mask())))
	}
	t.alarm.Set(next)
}
