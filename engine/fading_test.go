package engine_test

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
)

// fadingAir is an air in which all links fade alike.
type fadingAir struct {
	*air
	fading rf.DB
}

func (a fadingAir) Fading(_, _ int32) rf.DB { return a.fading }
func (a fadingAir) MostFading() rf.DB       { return a.fading }

func (a fadingAir) Transmitted(t *engine.Transmission) {
	a.air.Transmitted(t)
	a.log[len(a.log)-1].Losses = slices.Clone(t.Losses)
}

func newFadingAir(fading rf.DB) fadingAir {
	a := fadingAir{newAir(), fading}
	a.World = engine.New(engine.Config{Events: a, Medium: a, Capture: 6})
	return a
}

func everySecond(count int, from time.Duration) (sends []time.Duration) {
	for i := range count {
		sends = append(sends, from+time.Duration(i)*time.Second)
	}
	return sends
}

// overOneLink sends packets to station 0.
func overOneLink(snr, fading rf.DB, packets int) fadingAir {
	a := newFadingAir(fading)
	a.add(radio, 0)
	a.add(radio, snr, everySecond(packets, 0)...)
	a.RunUntil(time.Duration(packets) * time.Second)
	return a
}

func TestALinkDeliversAndFadesAsIsStated(t *testing.T) {
	const packets = 4000
	for _, c := range []struct{ snr, fading rf.DB }{{-13, 0}, {-12, 0}, {-16, 2}, {-11, 2}, {-8, 5}, {20, 2}} {
		var received, sum, squares float64
		for _, tx := range overOneLink(c.snr, c.fading, packets).log {
			got := tx.Receptions[0]
			if got.Outcome == engine.Received {
				received++
			}
			fade := float64(got.SNR) - float64(c.snr)
			sum, squares = sum+fade, squares+fade*fade
		}
		if want := radio.Delivery(50, c.snr, c.fading); math.Abs(received/packets-want) > 0.025 {
			t.Errorf("%+v delivers %v, want %v", c, received/packets, want)
		}
		if mean, deviation := sum/packets, math.Sqrt(squares/packets); math.Abs(mean) > 0.2 ||
			math.Abs(deviation-float64(c.fading)) > 0.15 {
			t.Errorf("%+v fades by %v, with a deviation of %v", c, mean, deviation)
		}
	}
}

func TestEachLossOnALinkInRangeHasItsCauseAndADamagedPacketReachesTheNode(t *testing.T) {
	a := overOneLink(-12, 2, 1000)
	causes := map[engine.CauseKind]int{}
	for _, tx := range a.log {
		got := tx.Receptions[0]
		if lost := got.Outcome == engine.TooWeak; lost != (len(tx.Losses) > 0) {
			t.Fatalf("%+v has the causes %+v", got, tx.Losses)
		}
		for _, loss := range tx.Losses {
			causes[loss.Kind]++
			if loss.Kind == engine.Faded && got.SNR >= -12 {
				t.Fatalf("%+v did not fade", got)
			}
		}
	}
	told := strings.Count(strings.Join(a.probes[0].told, " "), "lose")
	if causes[engine.Faded] == 0 || causes[engine.Marginal] == 0 || told == 0 || causes[engine.BitErrors] != told {
		t.Errorf("the causes are %v, and the node was told of %d damaged packets", causes, told)
	}
	for _, tx := range overOneLink(-22, 2, 100).log {
		if len(tx.Losses) > 0 {
			t.Fatalf("a link that is out of range has the causes %+v", tx.Losses)
		}
	}
}

func TestALossIsPutDownToChanceOnlyOnALinkThatCarriesAboutOnePacketInAHundred(t *testing.T) {
	for _, fading := range []rf.DB{0, 0.5, 2, 5} {
		for snr := rf.DB(-30); snr < -12; snr += 0.25 {
			delivery := radio.Delivery(50, snr, fading)
			for _, tx := range overOneLink(snr, fading, 3).log {
				marginal := slices.ContainsFunc(tx.Losses, func(l engine.Loss) bool { return l.Kind == engine.Marginal })
				unexplained := tx.Receptions[0].Outcome == engine.TooWeak && len(tx.Losses) == 0
				if marginal && delivery < 0.007 || unexplained && delivery > 0.016 {
					t.Errorf("%v dB with %v of fading delivers %.4f, and has the causes %v", snr, fading, delivery, tx.Losses)
				}
			}
		}
	}
}

func TestNoFadeIsBlamedForWhatANodeMissesWhileItIsOff(t *testing.T) {
	a := newFadingAir(5)
	a.add(radio, 0).PowerOff()
	a.add(radio, -11, everySecond(100, 0)...)
	a.RunUntil(time.Hour)
	for _, tx := range a.log {
		if got := tx.Receptions[0]; got.Outcome != engine.PoweredOff || len(tx.Losses) > 0 {
			t.Fatalf("got %+v, with the causes %+v", got, tx.Losses)
		}
	}
}

func TestAFadeChangesWhichOfTwoPacketsIsCaptured(t *testing.T) {
	a := newFadingAir(5)
	a.add(radio, 0)
	a.add(radio, 30, everySecond(50, 0)...)
	a.add(radio, 30, everySecond(50, 0)...)
	a.RunUntil(time.Minute)
	for pair := range slices.Chunk(a.log, 2) {
		for i, tx := range pair {
			got, other := tx.Receptions[0], pair[1-i].Receptions[0]
			if captured := got.SNR-other.SNR >= 6; captured != (got.Outcome == engine.Received) {
				t.Errorf("%+v beside %+v", got, other)
			}
		}
	}
}

func TestDrawsGoBySeedNamesAndTimeAndNotByNumbers(t *testing.T) {
	run := func(seed uint64, withNewcomer bool) (got []engine.Reception) {
		a := newFadingAir(2)
		a.add(radio, 0).Seed(seed, "Hill")
		if withNewcomer { // who takes the sender's number, and every other packet's
			a.add(radio, 0, everySecond(100, 200*time.Second)...).Seed(seed, "Newcomer")
		}
		sender := a.add(radio, -12, slices.Concat(everySecond(100, 0), everySecond(100, 400*time.Second))...)
		sender.Seed(seed, "Van")
		a.RunUntil(time.Hour)
		for _, tx := range a.log {
			if tx.From == sender.ID() {
				got = append(got, tx.Receptions[0])
			}
		}
		return got
	}
	if diff := cmp.Diff(run(1, false), run(1, true)); diff != "" {
		t.Error(diff)
	}
	if slices.Equal(run(1, false), run(2, false)) {
		t.Error("another seed gives the same draws")
	}
}
