package rf_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine/rf"
)

func TestTheDatasheetsPacketIsLostOneTimeInAHundredAtTheFloor(t *testing.T) {
	for sf := 5; sf <= 12; sf++ {
		radio := rf.Radio{Freq: rf.MHz(868), Bandwidth: rf.KHz(125), SF: sf, CR: 5}
		if loss := 1 - radio.Delivery(64, radio.Floor(), 0); loss < 0.008 || loss > 0.012 {
			t.Errorf("SF%d loses %.4f", sf, loss)
		}
	}
}

func TestTheManualsFiguresHold(t *testing.T) {
	for _, row := range []struct {
		size, cr int
		fading   rf.DB
		percent  [3]float64 // at -14, -12 and -10 dB
	}{
		{20, 5, 0, [3]float64{1, 68, 99.7}},
		{200, 5, 0, [3]float64{0, 5, 97}},
		{50, 8, 0, [3]float64{0, 90, 100}},
		{50, 8, 2, [3]float64{27, 64, 91}},
	} {
		radio := rf.Radio{Freq: rf.MHz(868), Bandwidth: rf.KHz(62.5), SF: 8, CR: row.cr}
		for i, snr := range []rf.DB{-14, -12, -10} {
			if got := 100 * radio.Delivery(row.size, snr, row.fading); math.Abs(got-row.percent[i]) > 0.5 {
				t.Errorf("%+v delivers %.1f%% at %v dB", row, got, snr)
			}
		}
	}
	for sf := 5; sf <= 12; sf++ {
		if moved := rf.Placement(sf); math.Abs(float64(moved)) > 1.35 {
			t.Errorf("the curve of SF%d is moved by %.2f dB", sf, moved)
		}
	}
}

func anyRadio(t *rapid.T) rf.Radio {
	return rf.Radio{
		Freq: rf.MHz(868), Bandwidth: rf.KHz(rapid.SampledFrom([]float64{7.81, 62.5, 125, 500}).Draw(t, "bandwidth")),
		SF: rapid.IntRange(5, 12).Draw(t, "sf"), CR: rapid.IntRange(5, 8).Draw(t, "cr"),
	}
}

func TestMoreSignalMoreLuckAndFewerBytesNeverDoHarm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		radio, size := anyRadio(t), rapid.IntRange(1, 255).Draw(t, "size")
		snr, luck := radio.Floor()+rf.DB(rapid.IntRange(-90, 50).Draw(t, "tenths"))/10, rapid.Float64Range(0, 0.9).Draw(t, "luck")
		curve := radio.Curve(size)
		fate := curve.Fate(snr, luck)
		if curve.Fate(snr+0.1, luck) < fate || curve.Fate(snr, luck+0.05) < fate || radio.Curve(size/2).Fate(snr, luck) < fate {
			t.Fatalf("the fate %v gets worse", fate)
		}
	})
}

func TestDeliveryIsTheShareOfFadedPacketsThatArriveWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const packets = 5000
		radio, random := anyRadio(t), rand.New(rand.NewPCG(1, 2))
		curve := radio.Curve(rapid.IntRange(0, 255).Draw(t, "size"))
		mean := radio.Floor() + rf.DB(rapid.IntRange(-12, 8).Draw(t, "margin"))
		fading := rapid.SampledFrom([]rf.DB{0, 1e-300, 0.01, 0.5, 2, 8}).Draw(t, "fading")
		whole := 0.0
		for range packets {
			if curve.Fate(mean+fading*rf.DB(random.NormFloat64()), random.Float64()) == rf.Whole {
				whole++
			}
		}
		if got := curve.Delivery(mean, fading); math.Abs(got-whole/packets) > 0.03 {
			t.Fatalf("the delivery is given as %v, and is %v", got, whole/packets)
		}
	})
}

func TestALinkBeyondReachCarriesNextToNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		radio, fading := anyRadio(t), rf.DB(rapid.IntRange(0, 20).Draw(t, "fading"))
		if got := radio.Delivery(rf.TypicalSize, radio.Reach(fading), fading); got > 0.01 {
			t.Fatalf("it delivers %v", got)
		}
	})
}

func TestAnotherSpreadingFactorAtItsRejectionPutsAPacketAtTheFloor(t *testing.T) {
	for c, want := range map[[2]int]rf.DB{{7, 8}: -8, {7, 12}: -9, {9, 7}: -15, {12, 11}: -23} {
		wanted := rf.Radio{Freq: rf.MHz(868), Bandwidth: rf.KHz(125), SF: c[0]}
		other := wanted
		other.SF = c[1]
		share, alike := wanted.Interference(other)
		if got := want.Ratio() / share / wanted.Floor().Ratio(); alike || math.Abs(got-1) > 1e-9 {
			t.Errorf("SF%d under SF%d is at %v times its floor", c[0], c[1], got)
		}
	}
}
