package main

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c"
)

func kernelsCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use:   "kernels",
		Short: "Show the CPU, the kernels it can run, and the one in use",
		Example: `  crc32c kernels
  CRC32C_KERNEL=portable crc32c kernels`,
		Args: operands(0, 0),
		Run: func(*cobra.Command, []string) {
			c.printf("cpu:     %s\n", strings.TrimSpace(runtime.GOARCH+" "+printable(cpuName())))
			c.printf("kernels: %s\n", strings.Join(crc32c.Kernels(), " "))
			c.printf("in use:  %s\n", crc32c.Kernel())
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
}

// warnOfUnknownKernel speaks for package crc32c, which ignores such a name silently.
func warnOfUnknownKernel(c *console) {
	if name := os.Getenv("CRC32C_KERNEL"); name != "" && !slices.Contains(crc32c.Kernels(), name) {
		c.warn("warning: CRC32C_KERNEL=%s is not one of this machine's kernels (%s); using %s",
			display(name), strings.Join(crc32c.Kernels(), ", "), crc32c.Kernel())
	}
}
