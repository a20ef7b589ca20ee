package main

import (
	"encoding/hex"
	"errors"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/runtext"
	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run"
)

func runCommand(c *console) *cobra.Command {
	cmd := group(&cobra.Command{
		Use:   "run",
		Short: "Build, read and merge sorted runs",
		Long: `A run is a sealed file of records in key order. Each has a key of up to 65,535
bytes, and either a value or a tombstone, which hides the key in older runs.`,
		Example: `  crc32c run build -o old.run old.txt
  crc32c run build -o new.run new.txt
  crc32c run merge -o all.run old.run new.run`,
	})
	cmd.AddCommand(runBuildCommand(c), runDumpCommand(c), runGetCommand(c), runMergeCommand(c))
	return cmd
}

func addFormatFlags(cmd *cobra.Command, format *runtext.Format) {
	cmd.Flags().Var(&format.Keys, "keys", "how keys are spelled")
	cmd.Flags().Var(&format.Values, "values", "how values are spelled")
}

// A runOutput is the flags of a command that writes a run.
type runOutput struct {
	sealedOutput
	filter   bool
	metadata metadataFlag
	jobs     jobCount
}

func (o *runOutput) addFlags(cmd *cobra.Command) {
	o.sealedOutput.addFlags(cmd)
	o.jobs.addFlag(cmd)
	cmd.Flags().BoolVar(&o.filter, "filter", false, "add a filter, which makes lookups of absent keys cheap")
	cmd.Flags().Var(&o.metadata, "metadata", "store these bytes as the run's metadata")
}

// runOptions extends the options that an envelope would have.
func (o *runOutput) runOptions(e envelope.Options) run.Options {
	return run.Options{
		Replace:    e.Replace,
		NoIdentity: e.NoIdentity,
		Access:     e.Access,
		Filter:     o.filter,
		Metadata:   o.metadata.bytes,
		Workers:    o.jobs.workers(),
	}
}

// A metadataFlag is --metadata, which may be given as empty.
type metadataFlag struct {
	bytes []byte
	given bool
}

func (m *metadataFlag) Type() string { return "HEX" }

func (m *metadataFlag) String() string { return hex.EncodeToString(m.bytes) }

func (m *metadataFlag) Set(text string) error {
	decoded, err := hex.DecodeString(text)
	if err != nil {
		return errors.New("want hex, with two digits for each byte")
	}
	*m = metadataFlag{bytes: decoded, given: true}
	return nil
}

// openRun returns an error that names the file.
func openRun(name string) (*run.Run, error) {
	e, err := openEnvelope(name)
	return runIn(name, e, err)
}

// runIn returns the run in an envelope that has just been opened, or the error from that.
func runIn(name string, e *envelope.Reader, err error) (*run.Run, error) {
	if errors.Is(err, envelope.ErrForeign) {
		err = errors.New(`not a run; "crc32c run build" makes one from text`)
	}
	if err != nil {
		return nil, fileError(name, err)
	}
	r, err := run.FromEnvelope(e)
	if err != nil {
		_ = e.Close() // the first error says more
	}
	return r, fileError(name, err)
}
