package rf_test

import (
	"math"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
)

func TestAirtimeMatchesKnownFigures(t *testing.T) {
	for _, c := range []struct {
		khz              float64
		sf, cr, preamble int
		micros           map[int]int
	}{
		// As MeshCore computes them.
		{62.5, 7, 5, 32, map[int]int{10: 131584, 50: 244224, 128: 479744, 255: 848384}},
		{62.5, 8, 8, 32, map[int]int{10: 279552, 50: 607232, 128: 1262592, 255: 2311168}},
		{250, 11, 5, 16, map[int]int{10: 313344, 50: 641024, 128: 1214464, 255: 2156544}},
		// As the tests of ns-3's lorawan module have them; SF12 with low-rate optimisation.
		{125, 7, 5, 8, map[int]int{10: 41216}},
		{125, 8, 5, 8, map[int]int{10: 72192}},
		{125, 12, 5, 8, map[int]int{50: 2301952}},
		{125, 12, 6, 8, map[int]int{50: 2629632}},
	} {
		radio := rf.Radio{Bandwidth: rf.KHz(c.khz), SF: c.sf, CR: c.cr, Preamble: c.preamble}
		for size, micros := range c.micros {
			if got, want := radio.Airtime(size), time.Duration(micros)*time.Microsecond; got != want {
				t.Errorf("%d bytes at %v take %v, want %v", size, radio, got, want)
			}
		}
	}
}

func TestSensitivityFollowsFromNoiseAndTheFloor(t *testing.T) {
	// The SX1262's datasheet gives -137 dBm for SF12 at 125 kHz.
	radio := rf.Radio{Bandwidth: rf.KHz(125), SF: 12}
	if got := radio.Noise(6).Plus(radio.Floor()); math.Abs(float64(got)+137) > 0.1 {
		t.Errorf("sensitivity is %.2f dBm", got)
	}
	if got := (rf.Radio{SF: 5}).Floor(); got != -2.5 {
		t.Errorf("the floor of SF5 is %v dB", got)
	}
}
