package main

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/stopwatch"
	"github.com/crc32c/crc32c/internal/cpu"
)

const kernelVariable = "CRC32C_KERNEL"

func kernelsCommand(c *console) *cobra.Command {
	var bench, timeOwn bool
	cmd := &cobra.Command{
		Use:   "kernels",
		Short: "Show the CPU, the kernels it can run, and the one in use",
		Example: `  crc32c kernels
  crc32c kernels --bench
  CRC32C_KERNEL=portable crc32c kernels`,
		Args: operands(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if timeOwn {
				c.printJSON(stopwatch.Measure(crc32c.Checksum))
				return nil
			}
			c.printf("cpu:     %s\n", strings.TrimSpace(runtime.GOARCH+" "+printable(cpu.Name())))
			c.printf("kernels: %s\n", strings.Join(crc32c.Kernels(), " "))
			c.printf("in use:  %s\n", crc32c.Kernel())
			if !bench {
				return nil
			}
			timings, err := timeKernels(c.ctx)
			if err == nil {
				c.print(describeTimings(timings, kernelID(os.Getenv(kernelVariable))))
			}
			return err
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().BoolVar(&bench, "bench", false, "time each kernel and Go's hash/crc32, in about two seconds")
	cmd.Flags().BoolVar(&timeOwn, "time-own-kernel", false, "what --bench runs once for each kernel")
	cmd.Flag("time-own-kernel").Hidden = true
	return cmd
}

// kernelID returns the kernel and shape that a value of CRC32C_KERNEL gets on this machine.
func kernelID(wanted string) string {
	host := cpu.Host()
	return cpu.Table(host.Arch)[host.Choose(wanted)].ID()
}

// warnOfUnknownKernel speaks for package crc32c, which ignores such a name silently.
func warnOfUnknownKernel(c *console) {
	if name := os.Getenv(kernelVariable); name != "" && kernelID(name) != name && !slices.Contains(crc32c.Kernels(), name) {
		c.warn("warning: %s=%s is not one of this machine's kernels (%s); using %s",
			kernelVariable, display(name), strings.Join(crc32c.Kernels(), ", "), crc32c.Kernel())
	}
}

// A timing is the speed of a kernel in one shape, or of hash/crc32.
type timing struct {
	name  string
	rates stopwatch.Rates
}

// timeKernels returns the timing of hash/crc32, and then of all that CRC32C_KERNEL
// can pick. They take turns, so that a busy moment does not decide the order.
func timeKernels(ctx context.Context) ([]timing, error) {
	timings := []timing{{name: "hash/crc32"}}
	for _, k := range cpu.Table(cpu.Host().Arch) {
		if kernelID(k.ID()) == k.ID() {
			timings = append(timings, timing{name: k.ID()})
		}
	}
	table := crc32.MakeTable(crc32.Castagnoli)
	standard := func(p []byte) uint32 { return crc32.Checksum(p, table) }
	for start := time.Now(); time.Since(start) < 1750*time.Millisecond; {
		timings[0].rates = timings[0].rates.Best(stopwatch.Measure(standard))
		for i := 1; i < len(timings); i++ {
			rates, err := timeKernel(ctx, timings[i].name)
			if err != nil {
				return nil, fmt.Errorf("cannot time %s: %w", timings[i].name, err)
			}
			timings[i].rates = timings[i].rates.Best(rates)
		}
	}
	return timings, nil
}

// timeKernel starts this program again, as a process chooses its kernel only once.
func timeKernel(ctx context.Context, id string) (rates stopwatch.Rates, err error) {
	self, err := os.Executable()
	if err != nil {
		return rates, err
	}
	child := exec.CommandContext(ctx, self, "kernels", "--time-own-kernel")
	child.Env = append(os.Environ(), kernelVariable+"="+id)
	child.Stderr = os.Stderr
	output, err := child.Output()
	if err == nil {
		err = json.Unmarshal(output, &rates)
	}
	return rates, err
}

// describeTimings returns the table of --bench and its verdict. The first timing is of hash/crc32.
func describeTimings(timings []timing, inUse string) string {
	var out strings.Builder
	fmt.Fprintf(&out, "\n%-18s", "GB/s, one core")
	for _, w := range stopwatch.Workloads {
		fmt.Fprintf(&out, "%9s", w.Name)
	}
	fmt.Fprintf(&out, "%9s\n", "overall")

	standard := timings[0]
	fastest := timings[1]
	used := timings[1]
	for i, t := range timings {
		mark := " "
		if t.name == inUse {
			mark, used = "*", t
		}
		if i > 0 && t.rates.Times(fastest.rates) > 1 {
			fastest = t
		}
		fmt.Fprintf(&out, "%s %-16s", mark, t.name)
		for _, rate := range t.rates {
			fmt.Fprintf(&out, "%9.1f", rate)
		}
		fmt.Fprintf(&out, "%8.2fx\n", t.rates.Times(standard.rates))
	}

	const noise = 5 // percent by which two runs may differ
	if gain := 100 * (fastest.rates.Times(used.rates) - 1); gain > noise {
		fmt.Fprintf(&out, "\n%s is %.0f%% faster overall than %s, which is in use.\n", fastest.name, gain, inUse)
		fmt.Fprintf(&out, "To use it, here or in any program with package crc32c, set %s=%s\n", kernelVariable, fastest.name)
	} else {
		fmt.Fprintf(&out, "\nNo kernel is more than %d%% faster overall than %s, which is in use.\n", noise, inUse)
	}
	return out.String()
}
