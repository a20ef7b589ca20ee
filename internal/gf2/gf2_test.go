package gf2

import "testing"

func TestUpdateGivesTheCheckValue(t *testing.T) {
	if got := Update(Update(0, []byte("1234")), []byte("56789")); got != 0xe3069283 {
		t.Errorf("got %08x", got)
	}
}

func TestPowersOfX(t *testing.T) {
	if X(0) != One || X(31) != 1 || X(32) != Castagnoli || X(1).Pow(Period) != One || X(-1000).Times(X(1001)) != X(1) {
		t.Error("a power is wrong")
	}
}

func TestSolveFindsASubsetOnlyIfThereIsOne(t *testing.T) {
	basis := []Poly{0b0110, 0b0011, 0b0101, 0b1001}
	if subset, ok := Solve(basis, 0b1100); !ok || subset != 0b1011 && subset != 0b1100 {
		t.Errorf("got %04b, %v", subset, ok)
	}
	if subset, ok := Solve(basis, 0b0111); ok {
		t.Errorf("got %04b for a target of odd weight", subset)
	}
}
