package nor_test

import (
	"bytes"
	"math/bits"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/nodes/board/nor"
)

func setBits(data []byte) (count int) {
	for _, b := range data {
		count += bits.OnesCount8(b)
	}
	return count
}

func TestProgrammingOnlyClearsBits(t *testing.T) {
	m := nor.New(2 * nor.PageSize)
	m.Program(nor.PageSize, []byte{0xF0}, 0, 1)
	m.Program(nor.PageSize, []byte{0x3C}, 1, 2)
	if got := m.Data[nor.PageSize]; got != 0x30 || m.Touched(0) || !m.Touched(nor.PageSize) {
		t.Errorf("the byte is %#x, and the pages are touched: %v, %v", got, m.Touched(0), m.Touched(nor.PageSize))
	}
}

func TestAPowerCutLeavesAnOperationAsFarAsItHadCome(t *testing.T) {
	const takes = 1000
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		cut := time.Duration(random.IntN(takes * 5 / 4))
		share := min(float64(cut)/takes, 1)

		m := nor.New(nor.PageSize)
		m.Program(0, make([]byte, nor.PageSize), 0, takes)
		m.CutPower(cut, random)
		done := int(share * nor.PageSize)
		rest := m.Data[min(done+1, nor.PageSize):]
		if setBits(m.Data[:done]) != 0 || bytes.Count(rest, []byte{nor.Erased}) != len(rest) {
			t.Fatalf("a write that was cut at %.3f has not stopped at byte %d", share, done)
		}

		m.Program(0, make([]byte, nor.PageSize), 0, 0)
		m.Erase(0, nor.PageSize, 0, takes)
		m.CutPower(cut, random)
		if got := float64(setBits(m.Data)) / (8 * nor.PageSize); got < share-0.02 || got > share+0.02 {
			t.Fatalf("an erase that was cut at %.3f has set %.3f of the bits", share, got)
		}
	}
}
