package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// manual returns the code blocks of a page under docs that are in the given language.
func (sh *shell) manual(page, language string) (blocks []string) {
	sh.needUnix()
	text, err := os.ReadFile("../../docs/" + page)
	sh.must(err)
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		sh.t.Fatal("no block of", language)
	}
	return blocks
}

func TestManualsExamplesPrintWhatTheyShow(t *testing.T) {
	for _, page := range []string{"../README.md", "command.md", "object-stores.md", "envelope.md", "run-commands.md"} {
		sh := newShell(t)
		for _, step := range strings.Split(strings.Join(sh.manual(page, "console"), ""), "$ ")[1:] {
			command, want, _ := strings.Cut(step, "\n")
			sh.want(sh.script(command), outcome{stdout: want})
		}
	}
}

func TestManualsRecipeSpreadsOneObjectOverJobs(t *testing.T) {
	sh := newShell(t)
	recipe := sh.manual("command.md", "sh")[0]
	sh.write("huge.bin", strings.Repeat(digits, 200_003))
	want, _, _ := strings.Cut(sh.ok("sum", "huge.bin"), " ")
	sh.want(sh.script(recipe), outcome{stdout: want + "\n"})

	if got := sh.script(strings.Replace(recipe, "$1 huge.bin", "$1 lost.bin", 1)); got.status == 0 || got.stdout != "" {
		t.Errorf("with parts that fail: %+v", got)
	}
	if got := sh.script(strings.Replace(recipe, "'echo $0", "'[ $0 = 0 ] || kill $$; echo $0", 1)); got.status == 0 || got.stdout != "" {
		t.Errorf("with parts that are killed: %+v", got)
	}
}
