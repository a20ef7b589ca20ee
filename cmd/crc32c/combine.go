package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/crc"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/sumlist"
)

func combineCommand(c *console) *cobra.Command {
	var (
		style     sumlist.Style
		algorithm crc.Algorithm
	)
	cmd := &cobra.Command{
		Use:   "combine CRC:LENGTH...",
		Short: "Join the checksums of parts into the checksum of the whole",
		Long: `Print the checksum of a whole from the checksums and lengths of its parts, in
order. A CRC is hex or base64. A LENGTH is bytes, KiB, MiB, GiB or TiB.`,
		Example: `  crc32c combine 47871c34:7 6d995696:6
  crc32c combine --base64 2/Ckiw==:5242881 2/Ckiw==:5242881 5yZkMA==:10`,
		Args: operands(1, noMost),
		RunE: func(cmd *cobra.Command, args []string) error {
			if !cmd.Flags().Changed("algorithm") { // the width of the first part tells
				first, _, _ := parsePart(algorithm, args[0])
				algorithm = first.Algorithm
			}
			whole, err := combine(algorithm, args)
			if err == nil {
				c.print(style.Value(whole) + "\n")
			}
			return err
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	addAlgorithmFlag(cmd, &algorithm)
	cmd.Flags().BoolVar(&style.Base64, "base64", false, "print base64 rather than hex")
	return cmd
}

func combine(algorithm crc.Algorithm, parts []string) (crc.Value, error) {
	whole := crc.Value{Algorithm: algorithm}
	for i, text := range parts {
		part, length, err := parsePart(algorithm, text)
		if err == nil && part.Algorithm != algorithm {
			err = fmt.Errorf("a %s cannot be part of a %s", part.Algorithm.Tag(), algorithm.Tag())
		}
		if err != nil {
			return whole, fmt.Errorf("part %d, %q: %w", i+1, text, err)
		}
		whole.CRC = algorithm.Combine(whole.CRC, part.CRC, length)
	}
	return whole, nil
}

// parsePart takes only hex and base64 in full: no file is at hand to settle what else means.
func parsePart(algorithm crc.Algorithm, text string) (part crc.Value, length int64, err error) {
	colon := strings.LastIndexByte(text, ':')
	if colon < 0 {
		return part, 0, errors.New("want CRC:LENGTH")
	}
	value, err := sumlist.Parser{Algorithm: algorithm}.Value(text[:colon])
	if err != nil {
		return part, 0, err
	}
	part = value.Values[0]
	if length, err = parseSize(text[colon+1:]); err != nil {
		return part, 0, err
	}
	switch {
	case !value.InFull():
		err = fmt.Errorf("not a %s in full: want %d hex digits, or base64", part.Algorithm.Tag(), 2*part.Algorithm.Size())
	case part.Parts > 0:
		err = errors.New("a composite checksum cannot be combined; use those of its parts")
	case length == 0 && part.CRC != 0:
		err = errors.New("the checksum of no bytes is " + crc.Value{Algorithm: part.Algorithm}.Hex())
	}
	return part, length, err
}
