package nrf52840

import (
	"time"

	"github.com/meshbenchd/meshbench/engine"
)

// counter counts the periods of a clock, without anything being done for each.
type counter struct {
	// The clock has so many periods in so much time.
	periods int64
	in      time.Duration
	running bool
	// since is when it was last started or set, and base what it read then.
	since time.Duration
	base  int64
}

func (c *counter) at(now time.Duration) int64 {
	if !c.running || now < c.since {
		return c.base
	}
	return c.base + int64(now-c.since)*c.periods/int64(c.in)
}

// reaches returns when the counter first reads a count.
func (c *counter) reaches(count int64) time.Duration {
	if !c.running {
		return engine.Never
	}
	return c.since + time.Duration(((count-c.base)*int64(c.in)+c.periods-1)/c.periods)
}

func (c *counter) set(now time.Duration, count int64) { c.since, c.base = now, count }

func (c *counter) setRunning(now time.Duration, running bool) {
	if running != c.running {
		c.set(now, c.at(now))
		c.running = running
	}
}

// nextMatch returns the first count after one at which a counter with the bits of mask reads value.
func nextMatch(after int64, value, mask uint32) int64 {
	return after + 1 + (int64(value)-after-1)&int64(mask)
}

// The low-frequency clock runs at 32,768 Hz.
const (
	lowPeriods = 64
	lowTime    = 1_953_125 * time.Nanosecond
)

// rtc is a real-time counter.
type rtc struct {
	*peripheral
	counter counter
	alarm   *Alarm
	// served is the last count whose events have been raised.
	served int64

	prescaler      *register
	routed         event
	tick, overflow event
	compares       [4]comparison
}

// comparison is an event that a counter raises at a value.
type comparison struct {
	event event
	value *register
}

const rtcMask = 1<<24 - 1

func addRTC(p *peripheral) {
	r := &rtc{peripheral: p, tick: p.event(0x100), overflow: p.event(0x104), prescaler: p.setting(0x508, 0)}
	r.alarm = p.NewAlarm(r.update)
	p.task(0x000, r.start)
	p.task(0x004, func() { r.change(func() { r.counter.setRunning(p.Now(), false) }) })
	p.task(0x008, func() { r.setCount(0) })
	p.task(0x00C, func() { r.setCount(rtcMask - 15) }) // TRIGOVRFLW
	p.computed(0x504, r.read)
	p.setAndClear(0x340, func() uint32 { return uint32(r.routed) }, func(bits uint32) { // EVTEN
		r.change(func() { r.routed = event(bits) })
	})
	for i := range r.compares {
		c := &r.compares[i]
		c.event, c.value = p.event(0x140+4*uint32(i)), p.setting(0x540+4*uint32(i), 0)
		c.value.write = func(value uint32) { r.change(func() { c.value.value = value & rtcMask }) }
	}
	p.onEnable = r.plan
}

func (r *rtc) start() {
	if !r.counter.running {
		r.counter.periods, r.counter.in = lowPeriods, lowTime*time.Duration(r.prescaler.value&0xFFF+1)
		r.counter.setRunning(r.Now(), true)
		r.plan()
	}
}

func (r *rtc) setCount(count int64) {
	r.change(func() {
		r.counter.set(r.Now(), count)
		r.served = count
	})
}

// read ends the CPU's run at the next count, so that the counter is steady.
func (r *rtc) read() uint32 {
	count := r.counter.at(r.Now())
	r.alarm.Set(min(r.alarm.at, r.counter.reaches(count+1)))
	return uint32(count & rtcMask)
}

// change applies a write, after the events that came before it.
func (r *rtc) change(apply func()) {
	r.update()
	apply()
	r.plan()
}

// each visits the events that are switched on, with the next count at which each happens.
func (r *rtc) each(visit func(e event, count int64)) {
	on := r.enabled | r.routed
	if on&r.tick != 0 {
		visit(r.tick, r.served+1)
	}
	if on&r.overflow != 0 {
		visit(r.overflow, nextMatch(r.served, 0, rtcMask))
	}
	for _, c := range r.compares {
		if on&c.event != 0 {
			visit(c.event, nextMatch(r.served, c.value.value, rtcMask))
		}
	}
}

func (r *rtc) update() {
	count := r.counter.at(r.Now())
	if r.alarm.at <= r.Now() || r.ringing == r.alarm {
		r.each(func(e event, due int64) {
			if due <= count {
				r.raise(e)
			}
		})
		r.alarm.cancel()
	}
	r.plan()
}

// plan sets the alarm for the next event. One that is already due rings first, since the CPU may be a little ahead.
func (r *rtc) plan() {
	if r.alarm.at <= r.Now() {
		return
	}
	r.served = max(r.served, r.counter.at(r.Now()))
	next := engine.Never
	r.each(func(_ event, due int64) { next = min(next, r.counter.reaches(due)) })
	r.alarm.Set(next)
}
