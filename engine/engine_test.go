package engine_test

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
)

const ms = time.Millisecond

// On this radio a 50-byte packet takes 607 ms, 131 of them preamble, and the floor is -10 dB.
var radio = rf.Radio{Freq: rf.MHz(869.618), Bandwidth: rf.KHz(62.5), SF: 8, CR: 8, Preamble: 32}

// probe is a node that sends at set times, and notes what it is told.
type probe struct {
	engine.Listener
	port  engine.Port
	sends []time.Duration
	told  []string
	fail  error
}

func (p *probe) Boot(port engine.Port) error {
	p.port = port
	port.SetPower(0)
	p.arm()
	return p.Listener.Boot(port)
}

func (p *probe) arm() {
	if len(p.sends) > 0 {
		p.port.Wake(p.sends[0])
	}
}

func (p *probe) Advance(time.Duration) error {
	p.sends = p.sends[1:]
	p.port.Transmit(&engine.Packet{Data: make([]byte, 50)})
	p.arm()
	return p.fail
}

func (p *probe) note(what string, now time.Duration) {
	p.told = append(p.told, fmt.Sprint(what, " ", now.Round(ms)))
}
func (p *probe) Detect(now time.Duration)                                     { p.note("detect", now) }
func (p *probe) Lose(now time.Duration, _ *engine.Packet)                     { p.note("lose", now) }
func (p *probe) Sent(now time.Duration)                                       { p.note("sent", now) }
func (p *probe) Receive(now time.Duration, _ *engine.Packet, _ engine.Signal) { p.note("receive", now) }

// air is a world in which links are given by their SNR.
type air struct {
	*engine.World
	snr      map[[2]int32]rf.DB
	probes   []*probe
	stations []*engine.Station
	log      []engine.Transmission
	failures []error
}

func newAir() *air {
	a := &air{snr: map[[2]int32]rf.DB{}}
	a.World = engine.New(engine.Config{Events: a, Medium: a, Capture: 6})
	return a
}

func (a *air) Paths(from int32, _ rf.DB) iter.Seq2[int32, rf.DB] {
	return func(yield func(int32, rf.DB) bool) {
		for to := range int32(len(a.stations)) {
			if snr, ok := a.snr[[2]int32{from, to}]; ok && !yield(to, rf.DBm(0).Over(radio.Noise(6))-snr) {
				return
			}
		}
	}
}

func (a *air) Transmitted(t *engine.Transmission) {
	a.log = append(a.log, *t)
	a.log[len(a.log)-1].Receptions = slices.Clone(t.Receptions)
}
func (a *air) Printed(*engine.Station, []byte)     {}
func (a *air) Rebooting(*engine.Station)           {}
func (a *air) Failed(_ *engine.Station, err error) { a.failures = append(a.failures, err) }

// add adds a node that station 0 hears with that SNR.
func (a *air) add(r rf.Radio, snr rf.DB, sends ...time.Duration) *engine.Station {
	p, s := &probe{Listener: engine.Listener{Radio: r}, sends: sends}, a.Add(r, 6)
	a.probes, a.stations, a.snr[[2]int32{s.ID(), 0}] = append(a.probes, p), append(a.stations, s), snr
	rig, _ := engine.Boot(p)
	s.PowerOn(rig)
	return s
}

// outcomes runs the world, and returns what became of each transmission at station 0, in the order that they began.
func (a *air) outcomes() (got []string) {
	a.RunUntil(time.Minute)
	slices.SortFunc(a.log, func(x, y engine.Transmission) int { return int(x.ID) - int(y.ID) })
	for _, t := range a.log {
		for _, r := range t.Receptions {
			if r.Station == 0 && r.With != 0 {
				got = append(got, fmt.Sprint(r.Outcome, " with ", r.With))
			} else if r.Station == 0 {
				got = append(got, r.Outcome.String())
			}
		}
	}
	return got
}

func tuned(change func(*rf.Radio)) rf.Radio {
	r := radio
	change(&r)
	return r
}

func TestWhatBecomesOfAPacket(t *testing.T) {
	sf9 := tuned(func(r *rf.Radio) { r.SF = 9 })
	for name, c := range map[string]struct {
		setUp func(a *air)
		want  []string
	}{
		"it is received at the floor, and not far below it": {
			func(a *air) { a.add(radio, -10, 0); a.add(radio, -17, time.Second) }, []string{"received", "too_weak"}},
		"two of equal strength destroy each other": {
			func(a *air) { a.add(radio, 5, 0); a.add(radio, 5, 500*ms) }, []string{"collided with 2", "collided with 1"}},
		"but the first survives if only its last tenth is overlapped": {
			func(a *air) { a.add(radio, 5, 0); a.add(radio, 5, 547*ms) }, []string{"received", "collided with 1"}},
		"though not by a stronger one": {
			func(a *air) { a.add(radio, 5, 0); a.add(radio, 6, 600*ms) }, []string{"collided with 2", "collided with 1"}},
		"half an overlap needs 4.2 dB of the 6": {
			func(a *air) {
				a.add(radio, 9.3, 0)
				a.add(radio, 9.1, 2*time.Second)
				a.add(radio, 5, 304*ms, 2304*ms)
			}, []string{"received", "collided with 1", "collided with 4", "collided with 3"}},
		"a rival that is gone early in the preamble does no harm": {
			func(a *air) {
				a.probes[0].sends = []time.Duration{0}
				a.probes[0].arm()
				a.add(radio, 30, 100*ms)
				a.add(radio, 5, 650*ms)
			}, []string{"transmitting", "received"}},
		"another sync word collides like any packet": {
			func(a *air) {
				a.add(radio, 5, 0)
				a.add(tuned(func(r *rf.Radio) { r.SyncWord = 0x2B }), 5, 0)
			}, []string{"collided with 2"}},
		"one that starts as another ends is whole": {
			func(a *air) { a.add(radio, 5, 0); a.add(radio, 5, radio.Airtime(50)) }, []string{"received", "received"}},
		"the first survives one that is weaker by the capture margin": {
			func(a *air) { a.add(radio, 11, 0); a.add(radio, 5, 0) }, []string{"received", "collided with 1"}},
		"but not two of them, summed": {
			func(a *air) { a.add(radio, 11, 0); a.add(radio, 4, 10*ms); a.add(radio, 3, 20*ms) },
			[]string{"collided with 2", "collided with 1", "collided with 1"}},
		"a stronger one takes the lock during the preamble": {
			func(a *air) { a.add(radio, 5, 0); a.add(radio, 12, 100*ms) }, []string{"collided with 2", "received"}},
		"and not after it": {
			func(a *air) { a.add(radio, 5, 0); a.add(radio, 30, 200*ms) }, []string{"collided with 2", "collided with 1"}},
		"a signal too weak to decode still interferes": {
			func(a *air) { a.add(radio, -16.5, 100*ms); a.add(radio, -12, 110*ms) }, []string{"too_weak", "collided with 1"}},
		"another frequency is not heard and does no harm": {
			func(a *air) {
				a.add(radio, 0, 0)
				a.add(tuned(func(r *rf.Radio) { r.Freq = rf.MHz(869.525) }), 50, 0)
			}, []string{"received"}},
		"a frequency rounded to two decimals is heard": {
			func(a *air) { a.add(tuned(func(r *rf.Radio) { r.Freq = rf.MHz(869.62) }), 0, 0) }, []string{"received"}},
		"another spreading factor is rejected up to a point": {
			func(a *air) {
				a.add(radio, 5, 0, 10*time.Second)
				a.add(sf9, 16, 0)
				a.add(sf9, 22, 10*time.Second)
			}, []string{"received", "collided with 4"}},
		"an emitter drowns a weak packet and not a strong one": {
			func(a *air) {
				a.add(radio, 5, time.Second)
				a.add(radio, 15, 2*time.Second)
				a.add(radio, 23).Emit(1, nil)
			}, []string{"collided", "received"}},
		"a radio that sends is deaf, whoever began": {
			func(a *air) {
				a.probes[0].sends = []time.Duration{0, 1300 * ms}
				a.probes[0].arm()
				a.add(radio, 20, 100*ms, 1200*ms)
			}, []string{"transmitting", "transmitting"}},
		"power lost at either end loses it": {
			func(a *air) {
				a.After(100*ms, a.add(radio, 5, 0).PowerOff)
				a.add(radio, 5, time.Second, 2*time.Second)
				a.After(1100*ms, a.stations[0].PowerOff)
			}, []string{"powered_off", "powered_off", "powered_off"}},
		"an obstacle counts until it is lifted": {
			func(a *air) {
				a.add(radio, 5, 0, time.Second, 2*time.Second)
				a.After(900*ms, a.Obstruct(&engine.Obstacle{Loss: func(_, _ int32) rf.DB { return 24 }}))
				a.Obstruct(&engine.Obstacle{Drops: func(t *engine.Transmission, _ int32) bool { return t.ID == 2 }})
			}, []string{"too_weak", "faulted", "received"}},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAir()
			a.add(radio, 0)
			c.setUp(a)
			if diff := cmp.Diff(c.want, a.outcomes()); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestAReceiverIsBusyFromDetectionUntilThePacketEnds(t *testing.T) {
	a := newAir()
	a.add(radio, 0)
	a.add(radio, 5, 0, 2*time.Second)
	a.add(radio, 5, 2100*ms)
	a.RunUntil(2650 * ms)
	if !a.probes[0].port.Active() {
		t.Error("activity detection misses a packet whose preamble was missed")
	}
	a.RunUntil(time.Minute)
	if diff := cmp.Diff([]string{"detect 0s", "receive 607ms", "detect 2s", "lose 2.607s"}, a.probes[0].told); diff != "" || a.probes[0].port.Active() {
		t.Error(diff, a.probes[0].port.Active())
	}
}

func TestANodeThatFailsIsHaltedAndTheRestGoOn(t *testing.T) {
	a, crash := newAir(), errors.New("crash")
	a.add(radio, 0)
	failing := a.add(radio, 5, 0, time.Second)
	a.add(radio, 5, 0)
	a.probes[1].fail = crash
	if got := a.outcomes(); !slices.Equal(got, []string{"received"}) || failing.On() || !slices.Equal(a.failures, []error{crash}) {
		t.Errorf("outcomes %v, on %v, failures %v", got, failing.On(), a.failures)
	}
}

func TestAnEmitterIsOnForItsShareOfTheTime(t *testing.T) {
	a := newAir()
	a.add(radio, 0)
	var sends []time.Duration
	for i := range 2000 {
		sends = append(sends, time.Duration(i)*7*time.Second)
	}
	a.add(radio, 0, sends...)
	a.add(radio, 40).Emit(0.1, engine.Stream(1, "emitter", "E"))
	a.RunUntil(4 * time.Hour)
	hit := 0
	for _, tx := range a.log {
		if tx.Receptions[0].Outcome == engine.Collided {
			hit++
		}
	}
	// A burst of 0.5 s comes every 5 s, and harms a packet of 0.6 s that starts up to 1.1 s before its end.
	if share := float64(hit) / float64(len(a.log)); share < 0.19 || share > 0.25 {
		t.Errorf("%.1f%% of packets were hit, want about 22%%", 100*share)
	}
}

func TestARunIsTheSameHoweverItsTimeIsCutUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.SliceOfN(rapid.IntRange(0, 5000), 0, 6)
		plans := rapid.SliceOfN(times, 2, 6).Draw(t, "sends")
		snrs := rapid.SliceOfN(rapid.IntRange(-15, 25), 36, 36).Draw(t, "snrs")
		run := func(stops []int) *air {
			a := newAir()
			for i, plan := range plans {
				var sends []time.Duration
				for _, at := range slices.Sorted(slices.Values(plan)) {
					sends = append(sends, time.Duration(at)*ms)
				}
				a.add(radio, 0, sends...)
				for j := range plans {
					a.snr[[2]int32{int32(i), int32(j)}] = rf.DB(snrs[6*i+j])
				}
			}
			for _, stop := range stops {
				a.RunUntil(time.Duration(stop) * ms)
			}
			a.RunUntil(time.Minute)
			return a
		}
		whole := run(nil)
		if diff := cmp.Diff(whole.log, run(times.Draw(t, "stops")).log); diff != "" {
			t.Fatal(diff)
		}
		// Nor does a radio ever receive two packets at once, or one while it sends.
		for _, x := range whole.log {
			for _, y := range whole.log {
				for _, got := range x.Receptions {
					alsoGot := func(r engine.Reception) bool { return r.Station == got.Station && r.Outcome == engine.Received }
					if x.ID != y.ID && x.Start < y.End && y.Start < x.End && got.Outcome == engine.Received &&
						(y.From == got.Station || slices.ContainsFunc(y.Receptions, alsoGot)) {
						t.Fatalf("station %d received %+v during %+v", got.Station, x, y)
					}
				}
			}
		}
	})
}

func TestTimersFireInOrderUnlessStopped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, delays := newAir(), rapid.SliceOf(rapid.IntRange(0, 20)).Draw(t, "delays")
		var got, want []int
		var timers []*engine.Timer
		for i, d := range delays {
			timers = append(timers, w.After(time.Duration(d), func() { got = append(got, i) }))
		}
		for i, timer := range timers {
			if rapid.Bool().Draw(t, "stop") {
				timer.Stop()
			} else {
				want = append(want, i)
			}
		}
		slices.SortStableFunc(want, func(a, b int) int { return delays[a] - delays[b] })
		if w.RunUntil(20); !slices.Equal(got, want) || w.Next() != engine.Never {
			t.Fatalf("fired %v, want %v", got, want)
		}
	})
}
