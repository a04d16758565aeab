package rf_test

import (
	"fmt"
	"math"
	"math/bits"
	"math/cmplx"
	"math/rand/v2"
	"testing"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// modem sends chirps through white noise, and reads them with a Fourier transform. It shares nothing with the curves.
type modem struct {
	sf           int
	chirp, roots []complex128
	samples      []complex128
	random       *rand.Rand
}

func newModem(sf int) *modem {
	n := 1 << sf
	m := &modem{sf: sf, samples: make([]complex128, n), random: rand.New(rand.NewPCG(21, uint64(sf)))}
	for i := range n {
		m.chirp = append(m.chirp, cmplx.Rect(1, math.Pi*float64(i*i)/float64(n)))
		m.roots = append(m.roots, cmplx.Rect(1, -2*math.Pi*float64(i)/float64(n)))
	}
	return m
}

// pass returns the symbol that is read for one that is sent.
func (m *modem) pass(symbol int, snr rf.DB) (read int) {
	n, deviation := len(m.samples), math.Sqrt(math.Pow(10, -float64(snr)/10)/2)
	for i := range n {
		noise := complex(deviation*m.random.NormFloat64(), deviation*m.random.NormFloat64())
		reversed := bits.Reverse32(uint32(i)) >> (32 - m.sf)
		m.samples[reversed] = (m.chirp[(i+symbol)%n] + noise) * cmplx.Conj(m.chirp[i])
	}
	for half := 1; half < n; half *= 2 {
		stride := n / (2 * half)
		for start := 0; start < n; start += 2 * half {
			for k := range half {
				even, odd := m.samples[start+k], m.samples[start+k+half]*m.roots[k*stride]
				m.samples[start+k], m.samples[start+k+half] = even+odd, even-odd
			}
		}
	}
	highest := 0.0
	for bin, v := range m.samples {
		if power := real(v)*real(v) + imag(v)*imag(v); power > highest {
			highest, read = power, bin
		}
	}
	return read
}

// flips returns, for many symbols, the bits that arrive wrong.
func (m *modem) flips(snr rf.DB) []int {
	all := make([]int, 2500)
	for i := range all {
		sent := m.random.IntN(len(m.samples))
		wrong := sent ^ m.pass(sent, snr)
		all[i] = wrong ^ wrong>>1 // by the Gray code
	}
	return all
}

// hamming returns a nibble with its parity bits, of which a coding rate of 4/length sends the first few.
func hamming(nibble, length int) int {
	word := nibble
	for i, taps := range []int{0b0111, 0b1110, 0b1011, 0b1101} {
		word |= bits.OnesCount(uint(nibble&taps)) % 2 << (4 + i)
	}
	return word & (1<<length - 1)
}

// decode returns the nibble whose codeword is one bit away, if the code can tell, and else the bits of data.
func decode(word, length int) int {
	for nibble := 0; length >= 7 && nibble < 16; nibble++ {
		if bits.OnesCount(uint(word^hamming(nibble, length))) <= 1 {
			return nibble
		}
	}
	return word & 15
}

// blockArrives interleaves codewords over symbols that are drawn from flips, and decodes them.
func (m *modem) blockArrives(flips []int, codewords, length int) bool {
	errors := make([]int, codewords)
	for symbol := range length {
		flipped := flips[m.random.IntN(len(flips))] >> (m.sf - codewords)
		for bit := 0; flipped>>bit != 0; bit++ {
			errors[(bit+symbol)%codewords] |= flipped >> bit & 1 << symbol
		}
	}
	for _, wrong := range errors {
		if nibble := m.random.IntN(16); wrong != 0 && decode(hamming(nibble, length)^wrong, length) != nibble {
			return false
		}
	}
	return true
}

// loss returns the share of packets that do not arrive whole.
func (m *modem) loss(cr, size int, snr rf.DB) float64 {
	const packets = 1000
	flips, lost := m.flips(snr), 0.0
	for range packets {
		syncWord := flips[m.random.IntN(len(flips))]
		syncWord |= flips[m.random.IntN(len(flips))]
		whole := syncWord == 0 && m.blockArrives(flips, m.sf-2, 8)
		for nibbles := 5 + 2*size + 4 - (m.sf - 2); whole && nibbles > 0; nibbles -= m.sf {
			whole = m.blockArrives(flips, m.sf, cr)
		}
		if !whole {
			lost++
		}
	}
	return lost / packets
}

// idealSNR returns where a curve has that loss, before it is placed. The bandwidth leaves low-rate optimisation off.
func idealSNR(sf, cr, size int, loss float64) rf.DB {
	curve := rf.Radio{Bandwidth: rf.KHz(500), SF: sf, CR: cr}.Curve(size)
	snr := rf.DB(-35)
	for 1-curve.Chance(snr) > loss {
		snr += 0.01
	}
	return snr - rf.Placement(sf)
}

func TestTheCurvesAreWithinHalfADecibelOfAWaveformSimulation(t *testing.T) {
	for _, c := range []struct{ sf, cr, size int }{{7, 5, 20}, {7, 7, 200}, {8, 6, 50}, {8, 8, 50}, {10, 8, 10}} {
		t.Run(fmt.Sprintf("SF%d at 4 in %d, %d bytes", c.sf, c.cr, c.size), func(t *testing.T) {
			m := newModem(c.sf)
			for _, loss := range []float64{0.9, 0.5, 0.1} {
				snr := idealSNR(c.sf, c.cr, c.size, loss)
				weaker, stronger := m.loss(c.cr, c.size, snr-0.5), m.loss(c.cr, c.size, snr+0.5)
				if weaker < loss || stronger > loss {
					t.Errorf("the curve loses %v at %.2f dB, and the waveform from %v to %v", loss, snr, weaker, stronger)
				}
			}
		})
	}
}

// These SNRs, at 90, 50 and 10% loss, are of the modulator and decoder of lora-phy 0.2.0 with perfect timing.
func TestTheCurvesAreWithinHalfADecibelOfLoraPhy(t *testing.T) {
	for c, want := range map[struct{ sf, size int }][3]rf.DB{
		{7, 20}: {-10.9, -9.8, -8.4}, {7, 120}: {-9.4, -8.5, -7.6},
		{8, 20}: {-13.5, -12.5, -11.4}, {8, 120}: {-12.2, -11.4, -10.5},
		{11, 20}: {-22.0, -20.9, -19.9}, {11, 120}: {-20.6, -19.8, -19.1},
	} {
		for i, loss := range []float64{0.9, 0.5, 0.1} {
			got := idealSNR(c.sf, 5, c.size, loss)
			t.Logf("%+v loses %v at %.2f dB, which is off by %+.2f", c, loss, got, got-want[i])
			if math.Abs(float64(got-want[i])) > 0.5 {
				t.Fail()
			}
		}
	}
}
