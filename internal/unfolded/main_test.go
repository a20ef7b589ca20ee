package main

import "testing"

func TestFoldedLinesAreListedAndPlainOnesAreNot(t *testing.T) {
	for statement, isFolded := range map[string]bool{
		"if err := f(); err != nil {}":     false,
		"if v, ok := m[k]; ok {}":          false,
		"switch n := f(); { case n > 0: }": false,
		"if w.ends = nil; c == values {}":  true,
		"if a, b := 1, 2; a > 0 {}":        true,
		"if i += n; i == 0 {}":             true,
		"if f(); err != nil {}":            true,
		"switch n := f(); { case done: }":  true,
		"a, b = b, a":                      false,
		"ours, theirs := size(a), size(b)": false,
		"from, to := int64(0), len(p)":     false,
		"crc, p = update(crc, p), p[n:]":   true,
		"a, b, c := 1, 2, 3":               true,
		"_ = a && b && c":                  false,
		"_ = a && b && c && d":             true,
		"_ = a && (b || c)":                true,
	} {
		findings, err := check("a.go", []byte("package a; func _() {"+statement+"}"))
		if err != nil || (len(findings) > 0) != isFolded {
			t.Errorf("%s: got %q and error %v", statement, findings, err)
		}
	}
}
