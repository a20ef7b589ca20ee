//go:build !purego

package run

import "testing"

func TestTheLoopsInGoMergeAsTheAssemblyDoes(t *testing.T) {
	if !useAssembly {
		t.Skip("this CPU has run the other tests on them")
	}
	useAssembly = false
	defer func() { useAssembly = true }()
	t.Run("random", TestRandomMergesAgreeWithAMap)
	t.Run("disorder", TestMergeRefusesKeysOutOfOrder)
	t.Run("rising", TestRisingNoticesEveryStallAndFall)
}
