package deployment

import "testing"

func TestTheProjectIsWeighedAtGrowingIntervals(t *testing.T) {
	for place, want := range map[int]int{1: 0, 2: 0, 3: 3, 11: 3, 12: 12, 47: 12, 5000: 3072} {
		if got := serversToWeigh(place); got != want {
			t.Errorf("server %d weighs it against %d, want %d", place, got, want)
		}
	}
}
