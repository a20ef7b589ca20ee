package gf2

import (
	"slices"
	"testing"
)

func TestUpdateGivesTheCheckValue(t *testing.T) {
	if got := Update(Update(0, []byte("1234")), []byte("56789")); got != 0xe3069283 {
		t.Errorf("got %08x", got)
	}
}

func TestPowersOfX(t *testing.T) {
	for name, c := range map[string]struct{ got, want Poly }{
		"x⁰":               {X(0), One},
		"x³¹":              {X(31), 1},
		"x³²":              {X(32), Castagnoli},
		"a whole period":   {X(1).Pow(Period), One},
		"a negative power": {X(-1000).Times(X(1001)), X(1)},
	} {
		if c.got != c.want {
			t.Errorf("%s is %#x, want %#x", name, c.got, c.want)
		}
	}
}

func TestSolveFindsASubsetOnlyIfThereIsOne(t *testing.T) {
	basis := []Poly{0b0110, 0b0011, 0b0101, 0b1001}
	if subset, ok := Solve(basis, 0b1100); !ok || !slices.Contains([]int{0b1011, 0b1100}, int(subset)) {
		t.Errorf("got %04b, %v", subset, ok)
	}
	if subset, ok := Solve(basis, 0b0111); ok {
		t.Errorf("got %04b for a target of odd weight", subset)
	}
}
