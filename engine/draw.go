package engine

import (
	"encoding/binary"
	"math"
	"sync"
	"time"

	"github.com/meshbenchd/meshbench/engine/rf"
)

// draw is the chance in one packet at one receiver. It depends on the two stations' keys and the packet's start alone,
// so no other station and no other packet has a bearing on it.
type draw uint64

// Seed keys the fades and the bit errors of the station's links by a name, which must be its own.
// Until then they are keyed by its number.
func (s *Station) Seed(seed uint64, name string) {
	key := Derive(seed, "air", name)
	s.key = binary.BigEndian.Uint64(key[:])
}

// mix is the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// packetKey is the part of a draw that a packet's receivers share.
func packetKey(from *Station, start time.Duration) uint64 { return mix(from.key + mix(uint64(start))) }

func (f *flight) drawAt(s *Station) draw { return draw(mix(f.key ^ s.key)) }

// luck is even from 0 to 1.
func (d draw) luck() float64 { return float64(uint32(d>>32)) / (1 << 32) }

// normals are evenly spaced quantiles of the normal distribution, out to 3.3 deviations.
type normals [1024]float32

var normalQuantiles = sync.OnceValue(func() *normals {
	n := new(normals)
	for i := range n {
		n[i] = float32(math.Sqrt2 * math.Erfinv(float64(2*i+1)/float64(len(n))-1))
	}
	return n
})

// fade returns what is added to the strength of a link with that standard deviation.
func (n *normals) fade(d draw, fading float32) rf.DB { return rf.DB(fading * n[d%draw(len(n))]) }

// quickRatio is rf.DB.Ratio to within 0.001 dB, in a tenth of the time. It holds up to 3,000 dB either way.
func quickRatio(d rf.DB) float64 {
	const bias = 1023 // of a float64's exponent
	doublings := float64(d)*(math.Ln10/math.Ln2/10) + bias
	whole := int64(doublings)
	x := doublings - float64(whole)
	return math.Float64frombits(uint64(whole)<<52) * (1 + x*(0.695424+x*(0.226308+x*0.078268)))
}
