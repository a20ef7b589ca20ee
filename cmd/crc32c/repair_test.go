package main

import (
	"strings"
	"testing"
)

// damage overwrites n bytes of a file.
func (sh *shell) damage(name string, at, n int) {
	content := sh.read(name)
	sh.write(name, content[:at]+strings.Repeat("?", n)+content[at+n:])
}

// damagedTwice seals 100,000 bytes as "good", and copies that to "bad" with two
// places damaged. It returns the bytes, and what seal printed for "fixed".
func (sh *shell) damagedTwice() (text, receipt string) {
	text = strings.Repeat("0123456789", 10_000)
	sh.write("in", text)
	receipt = strings.Replace(sh.ok("seal", "-o", "good", "in"), "good", "fixed", 1)
	sh.write("bad", sh.read("good"))
	sh.damage("bad", 20_000, 20_000)
	sh.flip("bad", 90_000)
	return text, receipt
}

func TestVerifyListsAllDamage(t *testing.T) {
	sh := newShell(t)
	sh.damagedTwice()
	got := sh.run("verify", "--json", "bad")
	const list = `"damage":[{"offset":16448,"length":32768,"section":0,"reason":"2 bad blocks of section 0 at byte 16448"},` +
		`{"offset":81984,"length":16384,"section":0,"bit":720000,"reason":"bad block 5 of section 0"}],"damage_count":2}`
	lines := strings.Split(got.stderr, "\n")
	const total = "crc32c: bad: damaged envelope: 2 places in all; try 'crc32c repair', or else 'crc32c unseal --salvage'"
	endsInTotal := len(lines) == 4 && lines[2] == total
	if got.status != 1 || !strings.HasSuffix(got.stdout, list+"\n") || !endsInTotal {
		t.Errorf("got %+v", got)
	}
}

func TestRepairWritesTheOriginalOrNothing(t *testing.T) {
	sh := newShell(t)
	_, receipt := sh.damagedTwice()
	sh.write("half", sh.read("good")[:50_000])
	sh.sealText("other", hello)
	sh.fails("bad: damaged envelope: block 1 of section 0 at byte 16448 is lost: no copy has it intact; name another copy too", "repair", "-o", "fixed", "bad")
	sh.fails("other: not a copy of the same envelope", "repair", "-o", "fixed", "bad", "half", "other")
	sh.fails("missing: ", "repair", "-o", "fixed", "bad", "missing")
	sh.fails("in: not an envelope", "repair", "-o", "fixed", "in")
	sh.fails("bad: file already exists; --force", "repair", "-o", "bad", "bad", "half")
	sh.holdsOnly("bad", "good", "half", "in", "other")

	sh.want(sh.run("repair", "-o", "fixed", "bad", "half"), outcome{stdout: receipt, stderr: `crc32c: bad: section 0, 32768 bytes at byte 16448: taken from half
crc32c: bad: section 0, 16384 bytes at byte 81984: bit 0 of byte 90000 flipped back
`})
	if got := sh.run("repair", "--force", "-o", "bad", "bad", "half"); got.status != 0 || sh.read("bad") != sh.read("good") || sh.read("fixed") != sh.read("good") {
		t.Errorf("not the original, after %+v", got)
	}
}

// cutOff takes n bytes off the end of a file.
func (sh *shell) cutOff(name string, n int) {
	content := sh.read(name)
	sh.write(name, content[:len(content)-n])
}

func TestRepairDoesNotRollAFileBackToAnotherVersion(t *testing.T) {
	sh := newShell(t)
	text := strings.Repeat("0123456789", 10_000)
	sh.sealText("v1", text)
	sh.write("in", strings.Replace(text, "0123456789", "ten others", 1))
	receipt := sh.ok("seal", "-o", "v2", "in")
	identity := receipt[:64]
	sh.write("mirror", sh.read("v2"))
	sh.cutOff("v2", 200)
	before := sh.read("v2")

	sh.fails("pass it with --identity", "repair", "--force", "-o", "v2", "v2", "v1")
	sh.fails("v1: not a copy of the same envelope: it was not sealed with", "repair", "--identity", identity, "--force", "-o", "v2", "v2", "v1")
	for _, unset := range []string{"", strings.Repeat("0", 64)} {
		sh.fails("64 hexadecimal digits", "repair", "--identity", unset, "--force", "-o", "v2", "v2", "mirror")
	}
	if sh.read("v2") != before {
		t.Fatal("a refusal changed the file")
	}

	sh.damage("v2", 500, 10)
	got := sh.run("repair", "--identity", identity, "--force", "-o", "v2", "v2", "mirror")
	if got.stdout != receipt || sh.read("v2") != sh.read("mirror") {
		t.Errorf("not the original, after %+v", got)
	}
}

func TestRepairWarnsIfNothingShowsTheVersion(t *testing.T) {
	const warning = "nothing shows that it was the same version as the copy; "
	sh := newShell(t)
	_, receipt := sh.damagedTwice()
	sh.ok("seal", "--no-identity", "-o", "bare", "in")
	sh.write("cut", sh.read("good")[:50_000])
	for advice, whole := range map[string]string{"to make sure, compare the identity": "good", "the result has no identity": "bare"} {
		got := sh.run("repair", "--force", "-o", "fixed", "cut", whole)
		if got.status != 0 || !strings.Contains(got.stderr, warning+advice) {
			t.Errorf("from %s: got %+v", whole, got)
		}
	}

	got := sh.run("repair", "--identity", receipt[:64], "--force", "-o", "fixed", "cut", "good")
	if got.stdout != receipt || strings.Contains(got.stderr, warning) {
		t.Errorf("with the identity: got %+v", got)
	}
}

func TestARefusedRepairSaysWhatToDo(t *testing.T) {
	sh := newShell(t)
	sh.damagedTwice()
	other := sh.ok("seal", "-o", "other", "bad")[:64]
	sh.write("cut", sh.read("good")[:50_000])
	sh.write("no-end", sh.read("good"))
	sh.cutOff("no-end", 70)
	sh.fails("leave one of the two out", "repair", "-o", "fixed", "bad", "other")
	sh.fails("check the receipt", "repair", "--identity", other, "-o", "fixed", "bad")
	sh.fails("the expected identity is wrong", "repair", "--identity", other, "-o", "fixed", "no-end")
	sh.fails("repair a copy that you trust instead", "repair", "-o", "fixed", "no-end")
	sh.ok("seal", "--no-identity", "-o", "bare", "bad")
	sh.fails("if you trust another copy, repair that one instead", "repair", "-o", "fixed", "cut", "bare")
	sh.fails("no copy has its trailer; name another copy too", "repair", "-o", "fixed", "cut")
}

func TestAFileThatHasLostTheEndOfItsTableIsUncheckedAndNeedsNoCopy(t *testing.T) {
	sh := newShell(t)
	_, receipt := sh.damagedTwice()
	sh.write("cut", sh.read("good"))
	sh.cutOff("cut", 32+32+10) // the footer, the identity, and part of the table
	got := sh.fails("3 of its 7 blocks are unchecked", "verify", "--json", "cut")
	if !strings.HasSuffix(got.stdout, `"damage_count":1,"unchecked_blocks":3}`+"\n") {
		t.Errorf("printed %s", got.stdout)
	}

	sh.fails("pass it with --identity", "repair", "-o", "fixed", "cut")
	got = sh.run("repair", "--identity", receipt[:64], "-o", "fixed", "cut")
	if got.stdout != receipt || sh.read("fixed") != sh.read("good") {
		t.Errorf("not the original, after %+v", got)
	}
}

func TestSalvageDoubtsAllIfOnlyTheIdentityFails(t *testing.T) {
	sh := newShell(t)
	a, b := selfCheckingPage("a"), selfCheckingPage("b")
	sh.sealText("pages", a+b)
	sh.write("pages", strings.Replace(sh.read("pages"), a, b, 1))
	sh.cutOff("pages", 32)
	got := sh.run("unseal", "--salvage", "-o", "out", "pages")
	if got.status != 1 || !strings.Contains(got.stderr, "doubtful: 32768 bytes at byte 0") {
		t.Errorf("got %+v", got)
	}
}

func TestSalvageDoesNotReplaceTheEnvelopeOnItsStandardInput(t *testing.T) {
	sh := newShell(t)
	sh.damagedTwice()
	before := sh.read("bad")
	got := sh.script("crc32c unseal --salvage --force -o bad - < bad")
	if got.status != 1 || !strings.Contains(got.stderr, "a salvage does not replace") || sh.read("bad") != before {
		t.Errorf("got %+v", got)
	}
}

func TestSalvageWritesEveryByteAndListsTheDoubtfulOnes(t *testing.T) {
	sh := newShell(t)
	text, _ := sh.damagedTwice()
	left := sh.read("bad")[64:][:len(text)]
	const doubts = `crc32c: bad: doubtful: 32768 bytes at byte 16384 of the output
crc32c: bad: doubtful: 16384 bytes at byte 81920 of the output
crc32c: bad: wrote 100000 bytes, of which 49152 are doubtful
`
	sh.want(sh.run("unseal", "--salvage", "bad"), outcome{left, doubts, 1})
	sh.want(sh.run("unseal", "--salvage", "-o", "out", "bad"), outcome{"", doubts, 1})
	if sh.read("out") != left {
		t.Error("the file has other bytes")
	}
	sh.fails("a salvage does not replace", "unseal", "--salvage", "--force", "-o", "bad", "bad")
	sh.prints(text, "unseal", "--salvage", "good")

	sh.write("cut", sh.read("good")[:5064])
	if got := sh.run("unseal", "--salvage", "cut"); got.status != 1 || got.stdout != text[:5000] || !strings.Contains(got.stderr, "of which 5000 are doubtful; it does not end in an intact tail") {
		t.Errorf("without a trailer: status %d, error %q", got.status, got.stderr)
	}
	sh.damage("good", 0, 64)
	sh.want(sh.run("unseal", "--salvage", "good"), outcome{text, "crc32c: good: is damaged, but only outside its 100000 bytes of content\n", 0})
}
