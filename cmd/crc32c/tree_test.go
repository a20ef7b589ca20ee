package main

import (
	"os"
	"strings"
	"testing"
)

// newTree returns a shell whose folder "top" has three files, and a list of them beside it.
func newTree(t *testing.T) *shell {
	sh := newShell(t)
	for _, name := range []string{"a", "d/b", "d/e/c"} {
		sh.write("top/"+name, digits)
	}
	sh.write("list", sh.ok("sum", "-r", "-C", "top"))
	return sh
}

func TestOneCheckFindsChangedMissingAndUnlistedFiles(t *testing.T) {
	sh := newTree(t)
	sh.prints("./a: OK\n./d/b: OK\n./d/e/c: OK\n", "sum", "-c", "-r", "-C", "top", "list")
	sh.want(sh.script("cd top; echo > a; mv d/b d/new; crc32c sum -c -r --quiet ../list"), outcome{
		"./a: FAILED\n./d/b: FAILED open or read\n./d/new: NOT LISTED\n",
		`crc32c: ./d/b: no such file or directory
crc32c: WARNING: 1 listed file could not be read
crc32c: WARNING: 1 computed checksum did NOT match
crc32c: WARNING: 1 file is NOT listed
`, 1,
	})
}

func TestAnUnlistedFileFailsInEveryFormOfReport(t *testing.T) {
	sh := newTree(t)
	sh.write("list", "e3069283  a\n")
	sh.write("other", "e3069283  d/b\n")
	const warning = "crc32c: WARNING: 1 file is NOT listed\n"
	for flags, want := range map[string]outcome{
		"--quiet":                  {"d/e/c: NOT LISTED\n", warning, 1},
		"--quiet --ignore-missing": {"d/e/c: NOT LISTED\n", warning, 1},
		"--quiet --json":           {`{"path":"d/e/c","ok":false,"error":"not listed"}` + "\n", warning, 1},
		"--status":                 {status: 1},
		"--status --exclude e":     {},
	} {
		sh.want(sh.run(strings.Fields("sum -c -r -C top list other "+flags)...), want)
	}
	sh.fails("lost: ", "sum", "-c", "-r", "-C", "top", "lost") // and no line for each file
}

func TestAFileIsListedUnderAnyNameThatLeadsToIt(t *testing.T) {
	sh := newTree(t)
	sh.want(sh.script("ln -s top alias"), outcome{})
	for _, name := range []string{"d/b", "./d//b", "d/e/../b", "../top/d/b", sh.path("top/d/b"), sh.path("alias/d/b"), `d\b`, `.\d\b`} {
		sh.want(sh.pipe("e3069283  a\ne3069283  d/e/c\ne3069283  "+name+"\n", "sum", "-c", "-r", "--quiet", "-C", "alias"), outcome{})
	}
	// This name looks like that of "a", but leads out of the tree. A hard link is a file of its own.
	sh.write("elsewhere/a", digits)
	got := sh.script(`mkdir elsewhere/x; ln -s ../elsewhere/x top/x; ln top/d/b top/twin
		printf 'e3069283  %s\n' x/../a d/b d/e/c | crc32c sum -c -r --quiet -C top`)
	if got.stdout != "a: NOT LISTED\ntwin: NOT LISTED\n" || got.status != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestALinkOutOfTheTreeFailsUnlessItIsListedOrExcluded(t *testing.T) {
	sh := newShell(t)
	sh.needUnix()
	sh.want(sh.script("mkdir top away; printf 123456789 | tee top/a > away/b; ln -s ../away top/link; echo 'e3069283  a' > list"), outcome{})
	sh.fails("link: no list names a file behind this link", "sum", "-c", "-r", "-C", "top", "list")
	sh.ok("sum", "-c", "-r", "-C", "top", "--exclude", "link", "list")
	sh.want(sh.script("echo 'e3069283  link/b' >> list; crc32c sum -c -r --quiet -C top list"), outcome{})
}

func TestALinkToAFolderIsSearchedOnlyIfAListGoesThroughIt(t *testing.T) {
	sh := newTree(t)
	const check = "crc32c sum -c -r --quiet -C top list"
	sh.want(sh.script("ln -s d top/link; "+check), outcome{})
	sh.want(sh.script("echo 'e3069283  ./link/b' >> list; "+check), outcome{"./link/e/c: NOT LISTED\n", "crc32c: WARNING: 1 file is NOT listed\n", 1})
}

func TestAListInsideTheTreeDoesNotCountAgainstItself(t *testing.T) {
	sh := newTree(t)
	for _, script := range []string{
		"crc32c sum -r > sums; crc32c sum -c -r --quiet sums",
		"crc32c sum -c -r --quiet < sums",
		"crc32c sum -c -r sums > report 2> errors; status=$?; rm report errors; exit $status",
		"find . -type f | xargs crc32c sum > ../all; cat ../all > sums; crc32c sum -c -r --quiet sums", // which names itself
	} {
		sh.want(sh.script("cd top; "+script), outcome{})
	}
}

func TestExcludeLeavesOutFilesAndWholeFolders(t *testing.T) {
	sh := newTree(t)
	sh.write("top/d/x.tmp", digits)
	for patterns, want := range map[string]string{
		"*.tmp":     "a d/b d/e/c",
		"e *.tmp":   "a d/b",
		"a/ e/":     "a d/b d/x.tmp",
		"d/*":       "a",
		"./d/e":     "a d/b d/x.tmp",
		"top/d/[b]": "a d/e/c d/x.tmp",
		"e/c":       "a d/b d/e/c d/x.tmp",
	} {
		args := []string{"sum", "-r", "top"}
		for pattern := range strings.FieldsSeq(patterns) {
			args = append(args, "--exclude", pattern)
		}
		sh.prints("e3069283  top/"+strings.ReplaceAll(want, " ", "\ne3069283  top/")+"\n", args...)
	}
	sh.fails("syntax error in pattern", "sum", "-r", "--exclude", "[")
	sh.fails("** is not supported", "sum", "-r", "--exclude", "**/x")
	sh.fails("--exclude needs --recursive", "sum", "--exclude", "x")
}

func TestAFolderThatIsNotThereIsRefused(t *testing.T) {
	sh := newTree(t)
	for _, dir := range []string{"nowhere", "list", ""} {
		sh.fails("crc32c: -C ", "sum", "-c", "-C", dir, "list")
	}
}

func TestAListedFileThatHasBecomeALinkToTheListFails(t *testing.T) {
	for _, link := range []string{"ln -sf ../sums d/b", "ln -f sums d/b"} {
		for _, check := range []string{"crc32c sum -c -r --quiet sums", "crc32c sum -c --quiet sums", "crc32c sum -c -r --quiet < sums"} {
			sh := newTree(t)
			got := sh.script("cd top; crc32c sum -r > sums; " + link + "; " + check)
			if got.stdout != "./d/b: FAILED\n" || got.status != 1 {
				t.Errorf("%s; %s: %+v", link, check, got)
			}
		}
	}
}

func TestAListedFileThatHasBecomeAPipeOrADeviceFailsAtOnce(t *testing.T) {
	sh := newTree(t)
	sh.want(sh.script("cd top; rm a d/b; mkfifo a; ln -s /dev/zero d/b"), outcome{})
	sh.want(sh.run("sum", "-c", "-r", "--quiet", "-C", "top", "list"), outcome{
		"./a: FAILED open or read\n./d/b: FAILED open or read\n",
		"crc32c: ./a: not a regular file\ncrc32c: ./d/b: not a regular file\ncrc32c: WARNING: 2 listed files could not be read\n",
		1,
	})
}

func TestLinksThatLeadToNoFileAreNotes(t *testing.T) {
	sh := newTree(t)
	sh.want(sh.script("cd top; ln -s gone broken; ln -s d folder; ln -s loop loop; ln -s a/x through"), outcome{})
	const notes = `crc32c: ./broken: link that leads nowhere
crc32c: ./folder: link to a folder, not followed
crc32c: ./loop: link that leads nowhere
crc32c: ./through: link that leads nowhere
`
	list := sh.read("list")
	const passed = "./a: OK\n./d/b: OK\n./d/e/c: OK\n"
	for flags, want := range map[string]outcome{
		"":                     {list, notes, 0},
		"--quiet":              {stdout: list},
		"--skip-links":         {stdout: list},
		"-c list":              {passed, notes, 0},
		"-c list --skip-links": {stdout: passed},
		"-c list --quiet":      {},
		"-c list --status":     {},
	} {
		sh.want(sh.run(strings.Fields("sum -r -C top "+flags)...), want)
	}
}

func TestAListedLinkThatLeadsNowhereFails(t *testing.T) {
	sh := newTree(t)
	sh.want(sh.script("ln -sf gone top/a"), outcome{})
	for _, flags := range []string{"", "--skip-links"} {
		sh.want(sh.run(strings.Fields("sum -c -r --quiet -C top list "+flags)...), outcome{
			"./a: FAILED open or read\n",
			"crc32c: ./a: no such file or directory (it is a link that leads nowhere)\ncrc32c: WARNING: 1 listed file could not be read\n",
			1,
		})
	}
}

func TestAFailureForALinkNamesTheFlagThatLeavesItOut(t *testing.T) {
	for target, commands := range map[string][]string{
		"a":                      {"sum -c list"},        // a file
		"..":                     {"sum -c list"},        // a folder outside the tree
		strings.Repeat("x", 300): {"sum", "sum -c list"}, // which cannot be looked up
	} {
		sh := newTree(t)
		sh.needUnix()
		sh.must(os.Symlink(target, sh.path("top/link")))
		for _, command := range commands {
			args := strings.Fields(command + " -r --quiet -C top")
			sh.fails("--skip-links", args...)
			if got := sh.ok(append(args, "--skip-links")...); strings.Contains(got, "link") {
				t.Errorf("%s printed %q", command, got)
			}
		}
	}
}
