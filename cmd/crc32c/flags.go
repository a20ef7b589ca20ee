package main

import (
	"cmp"
	"errors"
	"math"
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/crc"
)

// A byteCount is a flag's number of bytes, with or without a binary unit.
type byteCount int64

func (b *byteCount) Type() string { return "SIZE" }

func (b *byteCount) String() string { return strconv.FormatInt(max(int64(*b), 0), 10) }

func (b *byteCount) Set(text string) error {
	n, err := parseSize(text)
	if err == nil {
		*b = byteCount(n)
	}
	return err
}

var errNotASize = errors.New("want a whole number of bytes below 2^63, such as 4096 or 8MiB")

func parseSize(text string) (int64, error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	afterDigits := strings.TrimLeft(text, "0123456789")
	shift := 0
	switch unit := strings.TrimSpace(afterDigits); unit {
	case "", "B":
	case "K", "M", "G", "T", "KIB", "MIB", "GIB", "TIB":
		shift = 10 * (1 + strings.IndexByte("KMGT", unit[0]))
	case "KB", "MB", "GB", "TB": // powers of 1024 to the AWS CLI, of 1000 to coreutils
		return 0, errors.New("ambiguous unit: write " + unit[:1] + "iB, or the number of bytes")
	default:
		return 0, errNotASize
	}
	n, err := strconv.ParseInt(strings.TrimSuffix(text, afterDigits), 10, 64)
	if err != nil || n > math.MaxInt64>>shift {
		return 0, errNotASize
	}
	return n << shift, nil
}

const (
	// Each job holds up to two buffers of 256 KiB, so those of the default take 16 MiB.
	mostDefaultJobs = 32
	mostJobs        = 1024
)

// A jobCount is the -j flag: how many reads are under way at once.
type jobCount int

func (j *jobCount) addFlag(cmd *cobra.Command) {
	cmd.Flags().VarP(j, "jobs", "j", "read with `N` workers (default: one per core)")
}

func (j *jobCount) Type() string { return "N" }

func (j *jobCount) String() string { return strconv.Itoa(int(*j)) }

func (j *jobCount) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > mostJobs {
		return errors.New("want a number from 1 to " + strconv.Itoa(mostJobs))
	}
	*j = jobCount(n)
	return nil
}

// workers returns the flag's number, or the default.
func (j *jobCount) workers() int {
	return cmp.Or(int(*j), min(runtime.GOMAXPROCS(0), mostDefaultJobs))
}

// An algorithmName is the -a flag.
type algorithmName crc.Algorithm

func addAlgorithmFlag(cmd *cobra.Command, a *crc.Algorithm) {
	cmd.Flags().VarP((*algorithmName)(a), "algorithm", "a", "crc32c, crc32 or crc64nvme")
	names := []string{crc.CRC32C.String(), crc.CRC32.String(), crc.CRC64NVME.String()}
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("algorithm", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)))
}

func (a *algorithmName) Type() string { return "NAME" }

func (a *algorithmName) String() string { return crc.Algorithm(*a).String() }

func (a *algorithmName) Set(text string) error {
	named, ok := crc.Named(strings.NewReplacer("-", "", "/", "").Replace(text)) // as in CRC-64/NVME
	if !ok {
		return errors.New("want crc32c, crc32 or crc64nvme")
	}
	*a = algorithmName(named)
	return nil
}

// A choice is one of several flags that set one variable, so that the last wins.
type choice[T comparable] struct {
	variable *T
	value    T
}

func addChoice[T comparable](cmd *cobra.Command, variable *T, value T, name, short, usage string) {
	cmd.Flags().VarPF(choice[T]{variable, value}, name, short, usage).NoOptDefVal = "true"
}

func (choice[T]) Type() string { return "bool" }

func (choice[T]) String() string { return "false" }

func (c choice[T]) Set(text string) error {
	on, err := strconv.ParseBool(text)
	if on {
		*c.variable = c.value
	} else if *c.variable == c.value {
		*c.variable = *new(T)
	}
	return err
}
