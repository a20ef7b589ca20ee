package main

import (
	"encoding/hex"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run"
)

func infoCommand(c *console) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "info FILE",
		Short:   "Describe an envelope or run",
		Long:    "Describe an envelope or run from its trailer. To check the rest, use verify.",
		Example: "  crc32c info backup.env\n  crc32c info --json backup.env | jq -r .identity",
		Args:    operands(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			info, err := describe(args[0])
			switch {
			case err != nil:
				return fileError(args[0], err)
			case asJSON:
				c.printJSON(info)
			default:
				info.print(c)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON object")
	return cmd
}

// An envelopeInfo describes a file, as --json prints it.
type envelopeInfo struct {
	jsonPath
	Size     int64             `json:"size"`
	Identity envelope.Identity `json:"identity,omitzero"`
	CRC32C   string            `json:"crc32c"`
	Kind     string            `json:"kind"`
	Metadata string            `json:"metadata"`
	Sections []int64           `json:"sections"`
	Run      *runInfo          `json:"run,omitempty"`
}

func describe(name string) (*envelopeInfo, error) {
	r, err := openEnvelope(name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	receipt := r.Receipt()
	info := &envelopeInfo{
		jsonPath: newJSONPath(name), Size: receipt.Size, Identity: receipt.Identity, CRC32C: fmt.Sprintf("%08x", receipt.CRC32C),
		Kind: r.Kind(), Metadata: hex.EncodeToString(r.Metadata()),
	}
	for i := range r.NumSections() {
		info.Sections = append(info.Sections, r.Section(i).Size())
	}
	if r.Kind() == run.Kind {
		records, err := run.FromEnvelope(r)
		if err != nil {
			return nil, err
		}
		info.Run = describeRun(records)
	}
	return info, nil
}

func (info *envelopeInfo) print(c *console) {
	field := func(label, value string) {
		if value != "" {
			c.printf("%-11s %s\n", label+":", value)
		}
	}
	identity := "none"
	if !info.Identity.IsZero() {
		identity = info.Identity.String()
	}
	field("size", plural(info.Size, "byte", "bytes"))
	field("identity", identity)
	field("crc32c", info.CRC32C)
	field("kind", printable(info.Kind))
	field("metadata", info.Metadata)
	for i, size := range info.Sections {
		field(fmt.Sprint("section ", i), plural(size, "byte", "bytes"))
	}
	if info.Run != nil {
		info.Run.print(field)
	}
}
