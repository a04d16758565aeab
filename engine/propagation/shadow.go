package propagation

import (
	"encoding/binary"
	"hash/fnv"
	"math"
	"math/rand/v2"
)

// mostDeviations is where shadowing is cut off, so that the search for a site's links has a bound.
const mostDeviations = 3

// shadowKey stands for a site in the draws of its links' shadowing.
type shadowKey uint64

func newShadowKey(seed uint64, name string) shadowKey {
	hash := fnv.New64a()
	hash.Write(append(binary.BigEndian.AppendUint64(nil, seed), name...))
	return shadowKey(hash.Sum64())
}

// deviationsTo returns by how many deviations a link loses more than the median. That is the same in both
// directions, and depends on nothing but the seed and the two names.
func (k shadowKey) deviationsTo(other shadowKey) float64 {
	var source rand.PCG
	source.Seed(uint64(min(k, other)), uint64(max(k, other)))
	uniform := float64(source.Uint64()>>11)/(1<<52) - 1
	return max(-mostDeviations, min(mostDeviations, math.Sqrt2*math.Erfinv(uniform)))
}
