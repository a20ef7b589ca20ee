package main

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestCheckAgreesWithSha256sum(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.env = append(sh.env, "LC_ALL=C")
	if !strings.Contains(sh.finish(sh.program("sha256sum", "--version")).stdout, "GNU") {
		t.Skip("needs GNU's sha256sum")
	}
	sh.write("good", digits)
	sh.write("bad", "other")
	sh.write("folder/a", "")
	// What we add to the summary, and a warning per line, which names the algorithm.
	wording := regexp.MustCompile(`(?m)^\w+: | \(first at .*|(line )?\d+: improperly.*`)
	for _, mix := range []string{
		"good", "bad", "missing", "folder", "junk", "", "good bad", "good missing", "bad missing",
		"good junk", "bad bad missing missing junk good junk folder",
	} {
		list := func(sum string) (text string) {
			for name := range strings.FieldsSeq(mix) {
				text += strings.Replace(sum+"  "+name+"\n", sum+"  junk", "junk", 1)
			}
			return text
		}
		for _, flags := range []string{
			"", "--quiet", "--status", "--warn", "--ignore-missing", "--ignore-missing --status", "--strict",
			"--status --quiet", "--quiet -w", "-w --status", "--status -w",
		} {
			sh.write("list", list(fmt.Sprintf("%x", sha256.Sum256([]byte(digits)))))
			theirs := sh.finish(sh.program("sha256sum", strings.Fields("-c list "+flags)...))
			sh.write("list", list("e3069283"))
			ours := sh.run(strings.Fields("sum -c --strict=false list " + flags)...)
			for _, o := range []*outcome{&ours, &theirs} {
				o.stderr = strings.ToLower(wording.ReplaceAllString(strings.Replace(o.stderr, "SHA256 ", "", 1), ""))
			}
			if ours != theirs {
				t.Errorf("%q with %q: got\n%#v, sha256sum\n%#v", mix, flags, ours, theirs)
			}
		}
	}
}

func TestMalformedLineFailsByDefault(t *testing.T) {
	sh := newShell(t)
	sh.write("a", digits)
	sh.write("list", "# sums\ne3069283  a\ne306928  b\n")
	if got := sh.fails("1 line is improperly formatted (first at line 3 of list)", "sum", "-c", "list"); got.stdout != "a: OK\n" {
		t.Errorf("got %q", got.stdout)
	}
	sh.write("list", "e3069283  a\n"+strings.Repeat("x", 200_000))
	sh.fails("list: line 2: longer than the limit of 131072 bytes", "sum", "-c", "list")
	sh.want(sh.pipe("00000000  -\n", "sum", "-c"), outcome{"", "crc32c: standard input: no properly formatted checksum lines found\n", 1})
}

func TestBlanksAfterANameAreNamedAsTheCause(t *testing.T) {
	sh := newShell(t)
	sh.write("a", digits)
	sh.needUnix()
	if got := sh.pipe("e3069283  a \n", "sum", "-c"); got.status != 1 || !strings.Contains(got.stderr, "blanks at the end of a line") {
		t.Errorf("got %+v", got)
	}
}

func TestANameInAnotherUnicodeFormIsNamedAsTheCause(t *testing.T) {
	if runtime.GOOS == "darwin" {
		t.Skip("macOS finds the file by either name")
	}
	sh := newShell(t)
	sh.write("\u00e9", digits)
	got := sh.pipe("e3069283  e\u0301\n", "sum", "-c")
	if got.status != 1 || !strings.Contains(got.stderr, "another Unicode form") {
		t.Errorf("got %+v", got)
	}
}

func TestLinesThatEndInALoneCRAreNamedAsTheCause(t *testing.T) {
	sh := newShell(t)
	sh.write("a", digits)
	for _, line := range []string{"e3069283  a\r", "CRC32C (a) = e3069283\r"} {
		for _, count := range []int{2, 1000} {
			if got := sh.pipe(strings.Repeat(line, count), "sum", "-c"); got.status != 1 || !strings.Contains(got.stderr, "LF or CRLF") {
				t.Errorf("%d of %q: status %d, error %.100q", count, line, got.status, got.stderr)
			}
		}
	}
}

func TestListsGoBothWaysWithRhash(t *testing.T) {
	sh := newShell(t)
	names := []string{"a", "with space", "é (1)"}
	for i, name := range names {
		sh.write(name, strings.Repeat(digits, i))
	}
	for ours, theirs := range map[string]string{"": "", "--tag": "--bsd", "--base64": "--base64", "--tag --base64": "--bsd --base64"} {
		list := sh.finish(sh.program("rhash", append(strings.Fields("--crc32c "+theirs), names...)...)).stdout
		sh.want(sh.pipe(list, "sum", "-c"), outcome{stdout: strings.Join(names, ": OK\n") + ": OK\n"})

		sh.write("list", sh.ok(append(strings.Fields("sum "+ours), names...)...))
		if got := sh.finish(sh.program("rhash", "--crc32c", "-c", "list")); got.status != 0 || strings.Count(got.stdout, " OK") != len(names)+1 {
			t.Errorf("rhash on our list with %q: %+v", ours, got)
		}
	}
}

func TestListsAsPeopleSaveThemCheckAsCleanOnes(t *testing.T) {
	sh := newShell(t)
	sh.write("é", digits)
	sh.write("b", "other")
	const clean = "e3069283  é\nCRC32C (b) = e3069283\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	sh.must(err)
	for _, list := range []string{
		clean, windows, "\ufeff" + windows, utf16, strings.TrimSpace(clean),
		strings.ReplaceAll(clean, "e3", "E3"), "# sums\n" + strings.ReplaceAll(clean, "\n", "\n\n \t\n"),
	} {
		sh.want(sh.pipe(list, "sum", "-c"), outcome{"é: OK\nb: FAILED\n", "crc32c: WARNING: 1 computed checksum did NOT match\n", 1})
	}
}

func TestCheckInJSON(t *testing.T) {
	sh := newShell(t)
	sh.needUnix()
	sh.write("a", digits)
	got := sh.pipe("4waSgw==  a\n00000000  a\n00000000  b\n", "sum", "-c", "--json")
	const want = `{"path":"a","ok":true,"expected":"e3069283","crc32c":"e3069283","base64":"4waSgw==","size":9}
{"path":"a","ok":false,"expected":"00000000","crc32c":"e3069283","base64":"4waSgw==","size":9}
{"path":"b","ok":false,"expected":"00000000","error":"no such file or directory"}
`
	if got.stdout != want || got.status != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestExpectShowsBothValuesInTheFormGiven(t *testing.T) {
	sh := newShell(t)
	sh.write("a", digits)
	sh.want(sh.pipe(digits, "sum", "--expect", "0xE3069283"), outcome{stdout: "-: OK\n"})
	sh.want(sh.run("sum", "--expect", "rth90Q==", "a"), outcome{"a: FAILED\n", "crc32c: a: checksum is 4waSgw==, expected rth90Q==\n", 1})
	sh.want(sh.run("sum", "--expect", "e3069284", "--status", "a"), outcome{status: 1})
	sh.fails("checksum is", "sum", "--expect", "4waSgw==-1", "a") // one part is not the plain value
	sh.fails("missing: ", "sum", "--expect", "e3069283", "--ignore-missing", "missing")
}

func TestListsFromOtherProgramsAreRead(t *testing.T) {
	sh := newShell(t)
	sh.needUnix()
	for _, name := range []string{"d/f", "2024 a", "deadbeef", "*b"} {
		sh.write(name, digits)
	}
	for list, name := range map[string]string{
		"; SFV\r\nd/f E3069283\r\n": "d/f",
		"d/f CBF43926\n":            "d/f", // as most SFV is, of CRC32
		"2024 a E3069283\n":         "2024 a",
		"deadbeef E3069283\n":       "deadbeef",
		"rosUhgp5mIg=\td/f\n":       "d/f",
		"d/f\t3808858755\n":         "d/f",
		"4waSgw==\t*b\n":            "*b",
		`{"path":"d/f","crc32c":"4waSgw==","size":"9","offset":0.0}`: "d/f",
		`e3069283 *d\f` + "\r\n":                                     "d/f",
	} {
		sh.want(sh.pipe(list, "sum", "-c"), outcome{stdout: name + ": OK\n"})
	}
	for list, cause := range map[string]string{
		`\e3069283  d\\f`: "separates folders only on Windows",
		`{"path":"d/f","crc32c":"e3069283","size":8}`: "has 9 bytes to check, but the checksum is of 8",
		`{"path":"d/f","crc32c":0}` + "\r{}":          "LF or CRLF",
		"e306928  d/f":                                "did NOT match",
	} {
		if got := sh.pipe(list, "sum", "-c", "--strict=false"); got.status != 1 || !strings.Contains(got.stderr, cause) {
			t.Errorf("%s: %+v", list, got)
		}
	}
	if got := sh.pipe("d/f CBF43926\n", "sum", "-c", "-a", "crc32c"); got.status != 1 {
		t.Errorf("SFV of another algorithm than was asked for: %+v", got)
	}
	for _, algorithm := range []string{"--crc32", "--crc32c"} {
		list := sh.finish(sh.program("rhash", "--sfv", algorithm, "2024 a")).stdout
		sh.want(sh.pipe(list, "sum", "-c"), outcome{stdout: "2024 a: OK\n"})
	}
}

func TestALineThatLooksLikeACommentIsCheckedIfAFileHasItsName(t *testing.T) {
	sh := newShell(t)
	sh.write("a", digits)
	sh.write("#1.mp3", "damaged")
	sh.write(";2.mp3", digits)
	list := "; made by a tool, build 1234abcd\n#gone.mp3 CBF43926\n# why? a/b: " + strings.Repeat("so ", 200) + "DEADBEEF\n" +
		"a CBF43926\n#1.mp3 CBF43926\n;2.mp3 CBF43926\n"
	sh.want(sh.pipe(list, "sum", "-c"), outcome{
		"a: OK\n#1.mp3: FAILED\n;2.mp3: OK\n", "crc32c: WARNING: 1 computed checksum did NOT match\n", 1,
	})
}

func TestLinesOfCksumAreCheckedWithTheirSize(t *testing.T) {
	sh := newShell(t)
	sh.write("digits", digits)
	sh.write("1 track", digits)
	sh.want(sh.pipe("3421780262 9 digits\n3421780262 9 1 track\n3808858755 1 track\n", "sum", "-c"),
		outcome{stdout: "digits: OK\n1 track: OK\n1 track: OK\n"})
	for list, cause := range map[string]string{
		"3421780262 8 digits": "has 9 bytes to check, but the checksum is of 8",
		"930766865 9 digits":  "'cksum -a crc32b'", // from cksum's default, which is another CRC
		"3421780262 9 gone":   "crc32c: gone: ",
	} {
		if got := sh.pipe(list, "sum", "-c"); got.status != 1 || !strings.Contains(got.stderr, cause) {
			t.Errorf("%s: %+v", list, got)
		}
	}
}

func TestANameWithoutACRCIsNamedAsTheCause(t *testing.T) {
	sh := newShell(t)
	sh.write("a", digits)
	sh.want(sh.pipe(`{"path":"a","size":9,"crc32":null,"crc32c":""}`, "sum", "-c", "-r"), outcome{
		"a: NO CRC\n", "crc32c: a: the list has no CRC for this name\ncrc32c: WARNING: 1 listed file has no CRC\n", 1,
	})
}

func TestNamesRelativeToTheListAreNamedAsTheCause(t *testing.T) {
	sh := newShell(t)
	sh.write("album/1.mp3", digits)
	sh.write("album/a.sfv", "1.mp3 CBF43926\n2.mp3 CBF43926\n")
	for _, flags := range []string{"", "--ignore-missing"} {
		got := sh.run(strings.Fields("sum -c album/a.sfv " + flags)...)
		if got.status != 1 || strings.Count(got.stderr, "-C album") != 1 { // and not for the file that is gone
			t.Errorf("%q: %+v", flags, got)
		}
	}
	sh.prints("1.mp3: OK\n", "sum", "-c", "--ignore-missing", "-C", "album", "album/a.sfv")
}

func TestANameThatWindowsDoesNotAllowIsMissing(t *testing.T) {
	sh := newShell(t)
	sh.write("a", digits)
	sh.want(sh.pipe("e3069283  a\ne3069283  what?\n", "sum", "-c", "--ignore-missing"), outcome{stdout: "a: OK\n"})
}
