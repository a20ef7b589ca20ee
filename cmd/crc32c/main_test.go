package main

import (
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// everyCommand returns cmd and all the commands under it.
func everyCommand(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, everyCommand(sub)...)
	}
	return all
}

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	for _, cmd := range everyCommand(rootCommand(&console{})) {
		if strings.HasPrefix(cmd.CommandPath(), "crc32c completion ") { // these are cobra's
			continue
		}
		if cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s lacks a summary or an example", cmd.CommandPath())
		}
	}
}

// "go install" installs no manual.
func TestHelpFitsATerminalAndPointsToNoFileOfTheManual(t *testing.T) {
	for _, cmd := range everyCommand(rootCommand(&console{})) {
		var help strings.Builder
		cmd.SetOut(&help)
		cmd.InitDefaultHelpFlag()
		if err := cmd.Help(); err != nil || !strings.Contains(help.String(), "Usage:") {
			t.Errorf("%s: %v, after %q", cmd.CommandPath(), err, &help)
		}
		for line := range strings.SplitSeq(help.String(), "\n") {
			if len(line) > 80 || strings.Contains(line, "docs/") || strings.Contains(line, ".md") {
				t.Errorf("%s: %s", cmd.CommandPath(), line)
			}
		}
	}
}

func TestHelpAndVersionGoToStandardOutput(t *testing.T) {
	sh := newShell(t)
	for arg, want := range map[string]string{"--help": "Examples:", "--version": "crc32c version "} {
		if got := sh.ok(arg); !strings.Contains(got, want) {
			t.Errorf("%s printed %q", arg, got)
		}
	}
}

func TestMisuseFails(t *testing.T) {
	sh := newShell(t)
	sh.fails(`unknown command "file.bin"`, "file.bin")
	sh.write("sums", "")
	sh.fails("use 'crc32c sum sums'", "sums")
	sh.fails(`did you mean "run" or "sum"?`, "sun")
	sh.fails(`extra argument "x"`, "kernels", "x")
	sh.fails(`unknown command "tcsh"`, "completion", "tcsh")
	sh.fails(`no help on "nope"`, "help", "run", "nope")
	sh.fails("unknown flag: --nope (see 'crc32c --help')", "--nope")
	if got := sh.run(); got.status != 1 || !strings.Contains(got.stderr, "Usage:") {
		t.Errorf("no command: %+v", got)
	}
}

func TestFailedWriteToStandardOutputFails(t *testing.T) {
	sh := newShell(t)
	sh.needUnix()
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	cmd := sh.command("--version")
	cmd.Stdout = full
	sh.want(sh.finish(cmd), outcome{"", "crc32c: standard output: no space left on device\n", 1})
}

func TestDisplayedNamesStayText(t *testing.T) {
	for name, want := range map[string]string{
		`plain "é" \ 名`: `plain "é" \ 名`,
		"":              `""`,
		"a\nb: OK":      `"a\nb: OK"`,
		"\x1b[2J":       `"\x1b[2J"`,
		"caf\xe9":       `"caf\xe9"`,
		"\u202egpj.exe": `"\u202egpj.exe"`,
	} {
		if got := display(name); got != want {
			t.Errorf("display(%q) = %s, want %s", name, got, want)
		}
	}
}

func TestShellsGetCompletion(t *testing.T) {
	sh := newShell(t)
	if got := sh.ok("completion", "bash"); !strings.Contains(got, "__start_crc32c") {
		t.Errorf("got %.100q", got)
	}
	if got := sh.run("__complete", "sum", "--part"); !strings.HasPrefix(got.stdout, "--part-size\t") {
		t.Errorf("got %+v", got)
	}
}
