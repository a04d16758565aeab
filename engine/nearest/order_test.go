package nearest

import (
	"slices"
	"testing"
)

func TestOrderFinishesEachSquareBeforeTheNext(t *testing.T) {
	got := Order(16, func(i int) (lat, lon float64) { return float64(i/4 - 90), float64(i%4 - 180) })
	if want := []int{0, 4, 1, 5, 8, 12, 9, 13, 2, 6, 3, 7, 10, 14, 11, 15}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPlacesOnOneSpotStayInOrder(t *testing.T) {
	if got := Order(100, func(int) (lat, lon float64) { return 90, 180 }); len(got) != 100 || !slices.IsSorted(got) {
		t.Errorf("got %v", got)
	}
}
