package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/internal/durable"
)

// An output is the -o and --force flags of a command that writes a file.
type output struct {
	path  string
	force bool
}

// addFlags gives cmd the two flags.
func (o *output) addFlags(cmd *cobra.Command, required bool) {
	cmd.Flags().StringVarP(&o.path, "output", "o", "", "write to `FILE`")
	cmd.Flags().BoolVarP(&o.force, "force", "f", false, "replace the output file if it exists")
	if required {
		cmd.PreRunE = requireOutput
	}
}

func requireOutput(cmd *cobra.Command, _ []string) error {
	if cmd.Flags().Changed("output") {
		return nil
	}
	return fmt.Errorf("name the file to write with -o; usage: %s", cmd.UseLine())
}

// begin is called before the file is created. It refuses an existing one without
// --force. From here on an interrupt waits for the command to clean up and return.
func (o *output) begin(c *console) error {
	if o.path == "" || o.path == "-" {
		return errors.New("-o needs the name of a file")
	}
	switch info, err := os.Lstat(o.path); {
	case err != nil:
	case !info.Mode().IsRegular(): // publishing by rename would put a file in the place of, say, /dev/null
		return fileError(o.path, errors.New("not a regular file, so it will not be replaced"))
	case !o.force:
		return o.explain(fs.ErrExist)
	}
	c.hasOutput.Store(true)
	return c.ctx.Err()
}

// explain names the file in an error from writing it, and --force if that would help.
func (o *output) explain(err error) error {
	if errors.Is(err, fs.ErrExist) && !o.force {
		err = fmt.Errorf("%w; --force replaces it", fs.ErrExist)
	}
	if errors.Is(err, durable.ErrNoSafeName) {
		err = fmt.Errorf("%w; --force takes that risk", cause(err))
	}
	return fileError(o.path, err)
}
